"""pyca beside R and its Python peers. Run ``python -m benchmarks --help``."""
