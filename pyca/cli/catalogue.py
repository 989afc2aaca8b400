"""What is particular to each command. Its options come from the function's signature."""

from typing import NamedTuple


class FollowUp(NamedTuple):
    """A second analysis of a fit, switched on by ``--name`` or by any of its options."""

    name: str
    function: str
    """A function of pyca, or with a leading dot a method of the fit."""
    about: str
    value: str | None = None
    """The parameter that ``--name VALUE`` sets."""
    takes: tuple[str, ...] = ("fit",)
    """Its leading arguments: "fit", "x" (what was fitted) or an earlier follow-up."""


class Method(NamedTuple):
    """A command that runs one public function."""

    about: str
    example: str
    """The words after the command's name. The files are those that `pyca data` writes."""
    then: tuple[FollowUp, ...] = ()
    numeric: bool = False
    """It takes measurements, so it offers --scale and reads SPSS and Stata values as codes."""
    distances: bool = False
    clusters: str | None = None
    """The field of the fit that holds each row's group, for --against."""


_BOOTSTRAP = FollowUp("bootstrap", "bootstrap", "confidence ellipses", "replicates")
_DESCRIBE = FollowUp("describe", ".describe", "what an axis means", "axis", ())
_TYPOLOGY = FollowUp("typology", "typology", "clusters of the points")
_CUT = FollowUp("cluster", "cutree", "groups", "k")
_SILHOUETTE = FollowUp("silhouette", "silhouette", "silhouette widths", takes=("fit", "x"))
_DISTRACTORS = FollowUp("distractors", "distractor_analysis", "wrong answers of a rated test")

FAMILIES: dict[str, dict[str, Method]] = {
    "Correspondence analysis": {
        "corresp": Method("A two-way table of counts", "caith.csv --nf 3", (_BOOTSTRAP, _TYPOLOGY)),
        "mca": Method(
            "Respondents by categorical variables",
            "survey29.csv --bootstrap 1000 --seed 1",
            (_BOOTSTRAP, _DESCRIBE, _TYPOLOGY),
        ),
        "catdes": Method("What sets known groups apart", "iris.csv --groups Species"),
    },
    "Clustering": {
        "hclust": Method(
            "Hierarchical clustering",
            "usarrests.csv --scale --method ward.D2 --k 4",
            (_CUT, _SILHOUETTE._replace(takes=("cluster", "x"))),
            numeric=True,
            distances=True,
            clusters="cluster",
        ),
        "kmeans": Method(
            "k-means",
            "iris.csv --against Species --centers 3 --seed 1",
            (_SILHOUETTE,),
            numeric=True,
            distances=True,
            clusters="cluster",
        ),
        "cmeans": Method(
            "Fuzzy c-means",
            "iris.csv --exclude Species --centers 3 --seed 1",
            (_SILHOUETTE, FollowUp("validity", "fclust_index", "validity indices")),
            numeric=True,
            distances=True,
            clusters="cluster",
        ),
        "mclust": Method(
            "Gaussian mixtures, chosen by BIC",
            "iris.csv --against Species --G 1:5",
            (_SILHOUETTE,),
            numeric=True,
            clusters="classification",
        ),
        "mclust_bootstrap_lrt": Method(
            "Bootstrap test of the number of components",
            "faithful.csv --model-name VVV --nboot 99 --max-g 1 --seed 1",
            numeric=True,
        ),
        "dist": Method("Distances between rows", "usarrests.csv --method manhattan", numeric=True),
        "cmdscale": Method(
            "Classical multidimensional scaling",
            "usarrests.csv --scale --distance euclidean --eig",
            numeric=True,
            distances=True,
        ),
    },
    "Correlation": {
        "polychor": Method("Polychoric, of two variables or a table", "caith.csv --ML"),
        "tetrachoric": Method(
            "Tetrachoric, of two variables or a table", "lsat6.csv --x Q1 --y Q2"
        ),
        "polyserial": Method(
            "A number with an ordinal variable",
            "iris.csv --x Sepal.Width --y Species --levels setosa,versicolor,virginica",
        ),
        "biserial": Method("A number with a binary variable", "lsat6.csv --x Q1 --y Q2"),
        "polychoric_matrix": Method("Polychoric, of every pair", "lsat6.csv"),
        "hetcor": Method(
            "Pearson, polyserial and polychoric together", "lsat6.csv --ordinal Q1,Q2"
        ),
        "chatterjee_xi": Method("Chatterjee's xi", "faithful.csv --seed 1"),
        "chatterjee_matrix": Method("Chatterjee's xi, of every pair", "lsat6.csv --B 20 --seed 1"),
        "glasso": Method("A sparse network of partial correlations", "lsat6.csv"),
        "simulate_polychoric": Method(
            "Bias of polychoric and Pearson, by simulation", "--rho 0.5 --n 100,300 --seed 1"
        ),
    },
    "Test statistics": {
        "test_statistics": Method("The distribution of scores", "lsat6.csv"),
        "item_statistics": Method("Each item's difficulty and discrimination", "lsat6.csv"),
        "student_analysis": Method("Each student's score and standing", "lsat6.csv"),
        "inter_item_analysis": Method("Association between items", "lsat6.csv"),
        "dimensionality": Method("Eigenvalues of the items' correlations", "lsat6.csv"),
        "ctt": Method("Reliability", "lsat6.csv"),
    },
    "Test models": {
        "irt": Method("Item response theory", "lsat6.csv --model 2"),
        "grm": Method("The graded response model", "lsat6.csv --response-type ordinal"),
        "lca": Method("Latent classes", "lsat6.csv --ncls 2", clusters="student_class"),
        "lra": Method(
            "Latent ranks", "lsat6.csv --nrank 3", (_DISTRACTORS,), clusters="student_class"
        ),
        "biclustering": Method(
            "Fields of items by classes or ranks of students",
            "lsat6.csv --nfld 2 --ncls 3 --method R",
            (_DISTRACTORS,),
            clusters="student_class",
        ),
        "biclustering_irm": Method(
            "Biclustering that finds its own size", "lsat6.csv", clusters="student_class"
        ),
        "grid_search": Method(
            "The best numbers of fields and classes", "lsat6.csv --max-ncls 3 --max-nfld 3"
        ),
    },
    "Test networks": {
        "bnm": Method("A Bayesian network on a given graph", "lsat6.csv --graph Q1:Q2,Q2:Q3"),
        "bnm_ga": Method("Its graph, by a genetic search", "lsat6.csv"),
        "bnm_pbil": Method("Its graph, by incremental learning", "lsat6.csv"),
        "ldlra": Method("Latent ranks with a graph in each", "lsat6.csv --graph Q1:Q2:1,Q2:Q3:2"),
        "ldlra_pbil": Method("Those graphs, by incremental learning", "lsat6.csv"),
        "ldb": Method(
            "Biclustering with a graph of fields in each rank",
            "lsat6.csv --conf 1,1,2,2,2 --graph 1:2:1,1:2:2",
        ),
        "binet": Method(
            "A graph of classes in each field",
            "lsat6.csv --conf 1,1,2,2,2 --ncls 3 --graph 1:2:1,2:3:2",
        ),
    },
}

METHODS = {name: method for family in FAMILIES.values() for name, method in family.items()}
ALIASES = {"ca": "corresp", "mds": "cmdscale"}
