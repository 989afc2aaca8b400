"""How pairs of items go together, and how many dimensions that suggests."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.errors import InputError, quoted
from pyca.core.inputs import Factor, counted_from_one
from pyca.core.memory import require_memory
from pyca.core.parallel import blocks
from pyca.core.results import Result, Section
from pyca.testtheory.responses import Responses, as_responses
from pyca.testtheory.scores import answer_points, category_labels, centred_correlations, ratio

_LARGEST_CORRELATION = {"binary": 0.999999, "ordinal": 0.99}


class InterItemAnalysis(Result):
    """Tables of items by items, each cell from the students who answered both.

    Attributes
    ----------
    joint_size : DataFrame
        The number of those students.
    joint_rate, conditional_rate, lift : DataFrame
        The share with both items right; the share right on the column's item among those right on
        the row's; and that share over the column's own. For ordinal items, rows and columns are
        (item, category) and the shares are of choosing them.
    mutual_information : DataFrame
        In bits.
    phi : DataFrame or None
        For binary items, the correlations about each item's own mean and SD.
    correlations : DataFrame
        Tetrachoric, with empty cells counted as 0.5, or polychoric.
    """

    joint_size: pd.DataFrame
    joint_rate: pd.DataFrame
    conditional_rate: pd.DataFrame
    lift: pd.DataFrame
    mutual_information: pd.DataFrame
    phi: pd.DataFrame | None
    correlations: pd.DataFrame

    plots: ClassVar = {"correlations": "classical:item_correlations"}
    guide: ClassVar = (
        "A lift above 1 means that the row's answer makes the column's more likely. Tetrachoric "
        "and polychoric correlations, unlike phi, are not lowered by differences in difficulty."
    )

    def sections(self) -> Sequence[Section]:
        named = [(name.replace("_", " ").capitalize(), t) for name, t in self.tables().items()]
        return ["Inter-item analysis", *named]


class Dimensionality(Result):
    """The eigenvalues of the items' tetrachoric or polychoric correlations.

    Attributes
    ----------
    components : DataFrame
        Each eigenvalue, its percent of the total, and the cumulative percent.
    """

    components: pd.DataFrame

    plots: ClassVar = {"scree": "classical:scree"}
    guide: ClassVar = (
        "One eigenvalue far above a level run of the others supports a single ability. The last "
        "may be negative, since the correlations are estimated pair by pair."
    )

    def sections(self) -> Sequence[Section]:
        return ["Dimensionality", ("Components", self.components)]


def inter_item_analysis(responses: Any) -> InterItemAnalysis:
    """Tabulate joint and conditional rates, lift, mutual information and correlations.

    R's ``exametrika::InterItemAnalysis``. That divides a pair's joint rate by rates from other
    students when answers are missing, and gives no mutual information if a cell is empty.

    Parameters
    ----------
    responses : Responses, DataFrame or array
        Binary or ordinal answers, a row a student. Rated ones count as right or wrong.

    References
    ----------
    Shojima (2022), Test Data Engineering, chapter 2. Springer.

    Examples
    --------
    >>> import pyca
    >>> float(pyca.inter_item_analysis(pyca.datasets.load("lsat6")).joint_rate.iloc[0, 1])
    0.664
    """
    data = paired_responses(responses, "inter_item_analysis")
    counts, binary = _cross_tables(data), data.response_type == "binary"
    size = counts.sum(axis=(1, 3), keepdims=True)
    joint = ratio(counts, size)
    conditional = ratio(joint, joint.sum(axis=3, keepdims=True))
    lift = ratio(conditional, joint.sum(axis=1, keepdims=True))
    bits = (joint * np.log2(np.where(counts > 0, lift, 1))).sum(axis=(1, 3))
    labels, used = category_labels(data.items, data.categories)

    def by_item(values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values, data.items, data.items)

    def by_answer(values: Floats) -> pd.DataFrame:
        if binary:
            return by_item(values[:, 1, :, 1])
        return pd.DataFrame(values[used][:, used], labels, labels)

    return InterItemAnalysis(
        joint_size=by_item(size[:, 0, :, 0].astype(int)),
        joint_rate=by_answer(joint),
        conditional_rate=by_answer(conditional),
        lift=by_answer(lift),
        mutual_information=by_item(bits),
        phi=by_item(centred_correlations(answer_points(data), data.observed())) if binary else None,
        correlations=by_item(latent_correlations(data)),
    )


def dimensionality(responses: Any) -> Dimensionality:
    """Find the eigenvalues of the items' tetrachoric or polychoric correlations.

    R's ``exametrika::Dimensionality``.

    Parameters
    ----------
    responses : Responses, DataFrame or array
        Binary or ordinal answers, a row a student. Rated ones count as right or wrong.

    References
    ----------
    Shojima (2022), Test Data Engineering, chapter 2. Springer.

    Examples
    --------
    >>> import pyca
    >>> pyca.dimensionality(pyca.datasets.load("lsat6")).components["eigenvalue"].round(2).tolist()
    [1.62, 1.0, 0.88, 0.77, 0.73]
    """
    data = paired_responses(responses, "dimensionality")
    values = np.linalg.eigvalsh(require_every_pair(latent_correlations(data), data))[::-1]
    percent = 100 * values / len(values)
    columns = {"eigenvalue": values, "percent": percent, "cumulative": percent.cumsum()}
    return Dimensionality(
        components=pd.DataFrame(columns, counted_from_one(len(values), "component"))
    )


def paired_responses(responses: Any, analysis: str) -> Responses:
    """Binary or ordinal responses to at least two items; rated ones are scored."""
    data = as_responses(responses, analysis, ("binary", "ordinal", "rated"))
    if len(data.items) < 2:
        raise InputError(
            f"{analysis} needs at least 2 items whose answers vary; there is only one."
        )
    return data if data.key is None else data.scored()


def latent_correlations(data: Responses) -> Floats:
    """Tetrachoric or polychoric correlations under exametrika's conventions; NaN if undefined."""
    from pyca.correlation.pairs import fit_pairs

    binary = data.response_type == "binary"
    pairs = fit_pairs(
        [Factor(*item) for item in zip(data.codes.T, data.categories, strict=True)],
        np.ones(len(data.students)),
        lambda fits: [fits.rho],
        maxcor=_LARGEST_CORRELATION[data.response_type],
        correct=0.5 if binary else 0,
        item_margins=binary,
    )
    matrix = np.eye(len(data.items))
    matrix[pairs.first, pairs.second] = matrix[pairs.second, pairs.first] = pairs.values[:, 1]
    return matrix


def require_every_pair(matrix: Floats, data: Responses) -> Floats:
    """Refuse a matrix of items by items that has a gap."""
    if len(gaps := np.argwhere(np.isnan(matrix))):
        first, second = map(quoted, data.items[gaps[0]])
        raise InputError(
            f"Items {first} and {second} have no correlation: too few students answered both, or "
            "their answers do not vary. Drop one of them."
        )
    return matrix


def _cross_tables(data: Responses) -> Floats:
    """Counts by item, category, item and category."""
    shape = len(data.items), int(data.n_categories.max())
    size = shape[0] * shape[1]
    require_memory(72 * size**2, f"A table of {size:,} answers by answers", "Use fewer items.")
    counts = np.zeros((size, size))
    for start, stop in blocks(len(data.codes), 4096):  # small enough to count exactly in float32
        chosen = data.codes[start:stop, :, None] == np.arange(shape[1], dtype=np.int8)
        marks = chosen.reshape(-1, size).astype(np.float32)
        counts += marks.T @ marks
    return counts.reshape(*shape, *shape)
