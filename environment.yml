# The R that the references were recorded with. exametrika 2.0.0 is on CRAN only.
name: pyca-r
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - rpy2=3.6.8
  - r-base=4.5.3
  - libopenblas=0.3.34
  - r-ca=0.71.1
  - r-cluster=2.1.8.3
  - r-e1071=1.7_17
  - r-factominer=2.13
  - r-lavaan=0.7_2
  - r-mass=7.3_66
  - r-mclust=6.1.3
  - r-polycor=0.8_2
  - r-psych=2.6.1
