"""What sets each group apart from the whole sample."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from pyca.cluster.partition import read_groups
from pyca.core.arrays import Floats
from pyca.core.errors import InputError, listed
from pyca.core.inputs import Factor, Matrix, as_frame, numeric_matrix, require_unique, row_weights
from pyca.core.options import one_of, real_number
from pyca.core.results import Result, Section
from pyca.correspondence.answers import Answers, category_labels, encode, starts
from pyca.correspondence.description import tested
from pyca.correspondence.tables import named_column


class GroupDescription(Result):
    """The variables and categories that characterise groups, at p-values up to `proba`.

    Within a group, rows run from the most over-represented to the most under-represented. A
    `v_test` is the p-value as a signed normal score. A table that does not apply is None.

    Attributes
    ----------
    categories : DataFrame
        For each group and category: the percentage of the category that is in the group, of the
        group that has the category, and of the whole sample that has it; and an exact test.
    variables : DataFrame
        The chi-square test of each categorical variable against the groups.
    numeric : DataFrame
        For each group and numeric variable: mean and standard deviation, beside the overall ones.
    numeric_variables : DataFrame
        The share of each numeric variable's variance between groups, `eta2`, and its F test.
    """

    categories: pd.DataFrame | None = None
    variables: pd.DataFrame | None = None
    numeric: pd.DataFrame | None = None
    numeric_variables: pd.DataFrame | None = None

    plots: ClassVar[Mapping[str, str]] = {"description": "typology:draw_description"}
    guide: ClassVar[str] = (
        "A positive test value marks a category that is more common in the group than overall, or "
        "a higher mean; beyond 2 either way is unlikely by chance. For variables that made the "
        "groups, the values rank them but test nothing."
    )

    def sections(self) -> Sequence[Section]:
        return ["Description of the groups", *(self._parts() or ["Nothing sets any group apart."])]

    def _parts(self, word: str = "Group") -> list[Section]:
        overall = {
            "Categorical variables": self.variables,
            "Numeric variables": self.numeric_variables,
        }
        parts: list[Section] = [(n, t) for n, t in overall.items() if t is not None and len(t)]
        for name, table in ("categories", self.categories), ("means", self.numeric):
            for group, own in () if table is None else table.groupby(level=0, sort=False):
                parts.append((f"{word} {group}: {name}", own.droplevel(0)))
        return parts


def catdes(
    data: Any,
    groups: Any,
    *,
    proba: float = 0.05,
    weights: Any = None,
    missing: Literal["error", "category"] = "error",
) -> GroupDescription:
    """Describe groups of rows by the other variables; R's ``FactoMineR::catdes``.

    Parameters
    ----------
    data : table
        Columns of numbers are numeric, and all others categorical.
    groups : str or vector
        The column that holds the groups, or each row's group.
    proba : float
        The largest p-value to list.
    weights : vector, optional
        How many cases each row stands for. Scale survey weights to a mean of 1.
    missing : {"error", "category"}
        A gap in a categorical column is an error, or a category "NA". Numbers must be complete.

    Notes
    -----
    R's test values become infinite beyond about 38; pyca's stay finite, and so keep their order.

    References
    ----------
    Husson, Lê and Pagès (2017), Exploratory Multivariate Analysis by Example Using R.

    Examples
    --------
    >>> import pyca
    >>> found = pyca.catdes(pyca.datasets.load("iris"), "Species")
    >>> found.numeric.loc["setosa", "v_test"].round(1).to_dict()
    {'Sepal.Width': 7.4, 'Sepal.Length': -8.8, 'Petal.Width': -10.8, 'Petal.Length': -11.3}
    """
    frame, proba = as_frame(data, "data"), real_number("proba", proba, 0, 1)
    one_of("missing", missing, ("error", "category"))
    require_unique(frame.columns, "The columns")
    if isinstance(groups, str | int):
        groups, frame = named_column(frame, groups, "groups"), frame.drop(columns=groups)
    coded, masses = read_groups(groups, frame.index, "groups"), row_weights(weights, frame.index)
    if len(coded.levels) < 2 or not frame.size:
        raise InputError("A description needs at least two groups and one other column.")
    if len(empty := coded.levels[np.bincount(coded.codes, masses) == 0]):
        raise InputError(f"Group {listed(empty)} has no weight. Drop its rows.")
    numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
    tables: dict[str, pd.DataFrame] = {}
    if not numeric.all():
        if missing == "error" and (gaps := frame.loc[:, ~numeric].isna().any()).any():
            raise InputError(
                f"Column {listed(gaps.index[gaps])} has gaps. Pass missing='category', or drop "
                "the incomplete rows."
            )
        answers = encode(frame, list(frame.columns[~numeric]), masses, missing)
        tables |= by_answers(answers, coded, proba)
    if numeric.any():
        tables |= by_numbers(numeric_matrix(frame.loc[:, numeric], "data"), masses, coded, proba)
    return GroupDescription(**tables)


def by_answers(answers: Answers, groups: Factor, proba: float) -> dict[str, pd.DataFrame]:
    """The tables `categories` and `variables`."""
    from scipy.special import chdtrc

    edges, k = starts(answers.variables), len(groups.levels)
    cells = groups.codes * edges[-1]
    flat = sum(np.bincount(cells + row, answers.weights, k * edges[-1]) for row in answers.codes)
    counts = np.asarray(flat, np.float64).reshape(k, -1)
    sizes = np.bincount(groups.codes, answers.weights).astype(np.float64)
    expected = np.outer(sizes, counts.sum(axis=0) / sizes.sum())
    terms = (counts - expected) ** 2 / np.where(expected > 0, expected, 1)
    df = (k - 1) * (np.add.reduceat(expected[0] > 0, edges[:-1]) - 1)
    p_value = np.where(df > 0, chdtrc(df, np.add.reduceat(terms.sum(axis=0), edges[:-1])), np.nan)
    names = pd.Index([variable.name for variable in answers.variables], name="variable")
    variables = pd.DataFrame({"p_value": p_value, "df": df}, names)[p_value <= proba]
    labels = category_labels(answers.variables)
    return {
        "categories": by_counts(counts, sizes, groups.levels, labels, proba, mid_p=True),
        "variables": variables.sort_values("p_value", kind="stable"),
    }


def by_counts(
    counts: Floats, sizes: Floats, groups: pd.Index, labels: pd.Index, proba: float, *, mid_p: bool
) -> pd.DataFrame:
    """The table `categories`, from the counts of groups by categories."""
    from scipy.special import ndtri_exp

    from pyca.correspondence.typology_kernels import log_tails

    kinds, total, logs = counts.sum(axis=0), sizes.sum(), np.empty(counts.shape)
    whole = (np.ascontiguousarray(x.round()) for x in (counts, sizes, kinds))
    log_tails(*whole, total.round(), 0.5 if mid_p else 1.0, logs)  # type: ignore[call-arg, arg-type]
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.minimum(logs, np.log(-np.expm1(np.minimum(logs, 0))))
        # A count that can take one value only is no evidence.
        logs[:, (kinds.round() == 0) | (kinds.round() == total.round())] = np.log(0.5)
        above = counts / sizes[:, None] > kinds / total
        columns = {
            "percent_of_category": 100 * counts / kinds,
            "percent_of_group": 100 * counts / sizes[:, None],
            "percent_overall": 100 * kinds / total,
            "p_value": 2 * np.exp(logs),
            "v_test": np.where(above, -1, 1) * ndtri_exp(logs),
        }
    return _listing(columns, groups, labels.rename("category"), proba)


def by_numbers(
    data: Matrix, weights: Floats, groups: Factor, proba: float
) -> dict[str, pd.DataFrame]:
    """The tables `numeric` and `numeric_variables`."""
    from scipy.special import ndtr

    sizes, total = np.bincount(groups.codes, weights)[:, None], weights.sum()

    def group_means(values: Floats) -> Floats:
        return np.transpose([np.bincount(groups.codes, weights * x) for x in values.T]) / sizes

    origin = data.values[weights.argmax()]  # so that a constant has no spread, even from rounding
    values = data.values - origin
    means = group_means(values)
    variances = group_means((values - means[groups.codes]) ** 2)
    mean = (sizes * means).sum(axis=0) / total
    between = (sizes * (means - mean) ** 2).sum(axis=0) / total
    variance = between + (sizes * variances).sum(axis=0) / total
    with np.errstate(divide="ignore", invalid="ignore"):
        v_test = (means - mean) * np.sqrt(sizes * (total - 1) / ((total - sizes) * variance))
        eta2 = between / variance
    columns = {
        "mean": means + origin,
        "overall_mean": mean + origin,
        "sd": np.sqrt(variances),
        "overall_sd": np.sqrt(variance),
        "p_value": 2 * ndtr(-abs(v_test)),
        "v_test": v_test,
    }
    names, rows = data.columns.rename("variable"), int(np.count_nonzero(weights))
    variables = tested(pd.Series(eta2, names, name="eta2"), eta2, len(sizes), rows, proba)
    # As in R, no group's mean is listed unless some variable passes its overall test.
    numeric = _listing(columns, groups.levels, names, proba if len(variables) else -1)
    return {"numeric": numeric, "numeric_variables": variables}


def _listing(
    columns: dict[str, Floats], groups: pd.Index, labels: pd.Index, proba: float
) -> pd.DataFrame:
    """The cells that pass `proba`, by group and by falling test value."""
    v_test, passed = columns["v_test"], columns["p_value"] <= proba * (1 + 1e-13)
    group, label = np.nonzero(passed)
    order = np.lexsort((-v_test[passed], group))
    index = pd.MultiIndex.from_arrays([groups[group[order]].rename("group"), labels[label[order]]])
    values = [np.broadcast_to(x, passed.shape)[passed][order] for x in columns.values()]
    return pd.DataFrame(np.transpose(values), index, list(columns))
