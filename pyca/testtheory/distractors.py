"""Which options of multiple-choice items attract the students of each rank or class."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from pyca.core.errors import InputError
from pyca.core.results import Result, Section
from pyca.testtheory.fit_indices import category_counts
from pyca.testtheory.placement import LatentModel
from pyca.testtheory.scores import category_labels, ratio


class DistractorAnalysis(Result):
    """Choices by rank or class, each tested against choosing evenly among the item's options.

    Attributes
    ----------
    frequencies, proportions : DataFrame
        A row for each (item, category) and a column for each rank or class.
    chisq, p_value, cramers_v : DataFrame
        A row for each item. NaN where nobody of that rank answered.
    key : Series
        Each item's correct answer; missing if nobody gave it.
    """

    frequencies: pd.DataFrame
    proportions: pd.DataFrame
    chisq: pd.DataFrame
    p_value: pd.DataFrame
    cramers_v: pd.DataFrame
    key: pd.Series

    plots: ClassVar = {"Distractor": "ranks:distractors"}
    guide: ClassVar = (
        "The keyed answer's share should grow with rank. Cramér's V near 0 means that a rank is "
        "guessing. A large V with the wrong option on top points to a shared misconception."
    )

    def sections(self) -> Sequence[Section]:
        return [
            f"Distractor analysis of {len(self.key):,} items",
            ("Cramér's V", self.cramers_v),
            ("P-values", self.p_value),
            ("Shares of each option", self.proportions),
        ]


def distractor_analysis(fit: LatentModel) -> DistractorAnalysis:
    """Tabulate each rank's or class's choices, and test them against guessing.

    R's ``exametrika::DistractorAnalysis``. That tests every item against the largest number of
    options in the test; here an item's options are those that anyone chose.

    Parameters
    ----------
    fit : result of `lra`, `lca` or `biclustering`
        A model of rated responses.

    References
    ----------
    Shojima (2022), Test Data Engineering. Springer.

    Examples
    --------
    >>> import pyca
    >>> rated = pyca.data_format(pyca.datasets.load("farms"), key=["M1", "SF", "U2", "C4"])
    >>> pyca.distractor_analysis(pyca.lra(rated)).cramers_v.shape
    (4, 2)
    """
    from scipy.special import chdtrc

    if not isinstance(fit, LatentModel) or fit.responses.response_type != "rated":
        raise InputError(
            "distractor_analysis takes a model of rated responses, such as "
            "pyca.lra(pyca.data_format(data, key=...))."
        )
    data, groups = fit.responses, fit.membership.columns
    assert data.key is not None
    counts = category_counts(data.codes, fit.student_class.to_numpy() - 1, len(groups))
    chosen = counts.sum(axis=2) > 0
    offered = [own[marks[: len(own)]] for own, marks in zip(data.categories, chosen, strict=True)]
    totals, options = counts.sum(axis=1), chosen.sum(axis=1, keepdims=True)
    chisq = ratio(options * (counts**2).sum(axis=1) - totals**2, totals)
    labels = category_labels(data.items, offered)[0]
    key = [
        own[code] if code >= 0 else None
        for own, code in zip(data.categories, data.key, strict=True)
    ]
    return DistractorAnalysis(
        frequencies=pd.DataFrame(counts[chosen], labels, groups),
        proportions=pd.DataFrame((counts / np.maximum(totals, 1)[:, None])[chosen], labels, groups),
        chisq=pd.DataFrame(chisq, data.items, groups),
        p_value=pd.DataFrame(chdtrc(options - 1, chisq), data.items, groups),
        cramers_v=pd.DataFrame(np.sqrt(ratio(chisq, totals * (options - 1))), data.items, groups),
        key=pd.Series(key, data.items, name="key"),
    )
