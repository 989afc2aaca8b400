"""Students on a continuous ability scale: what the item response models share."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.inputs import numeric_matrix
from pyca.core.parallel import blocks, thread_map
from pyca.core.results import Result, Section
from pyca.testtheory.em import Answers, softmax
from pyca.testtheory.responses import Responses

_CELLS_AT_ONCE = 2**18


class TraitModel(Result):
    """A fitted item response model.

    Curves take abilities `theta`, by default -4 to 4 in steps of 0.05, and have a row for each.

    Attributes
    ----------
    params : DataFrame
        A row for each item.
    ability : DataFrame
        Each student's posterior mean (EAP) and its SD (PSD), under a standard normal prior.
    item_fit : DataFrame
        exametrika's ``ItemFitIndices``.
    fit_indices : Series
        exametrika's ``TestFitIndices``.
    loglik : float
        exametrika's ``log_lik``.
    cycles : int
    converged : bool
    """

    params: pd.DataFrame
    ability: pd.DataFrame
    item_fit: pd.DataFrame
    fit_indices: pd.Series
    loglik: float
    cycles: int
    converged: bool
    _responses: Responses

    plots: ClassVar = {
        "IRF": "item_response:item_curves",
        "IIF": "item_response:item_information",
        "TIF": "item_response:test_information",
        "TRF": "item_response:test_response",
        "ability": "item_response:abilities",
    }

    def item_information(self, theta: Any = None) -> pd.DataFrame:
        """Each item's Fisher information about ability."""
        at = ability_axis(theta)
        return pd.DataFrame(self._information(at.to_numpy()).T, at, self.params.index)

    def test_information(self, theta: Any = None) -> pd.Series:
        """The items' information summed; one over its root is the standard error of ability."""
        return self.item_information(theta).sum(axis=1).rename("information")

    def test_response(self, theta: Any = None) -> pd.Series:
        """The expected total score, with every item weighted 1."""
        at = ability_axis(theta)
        return pd.Series(self._expected_points(at.to_numpy()).sum(axis=0), at, name="score")

    def item_response(self, theta: Any = None) -> pd.DataFrame:
        """The chance of a right answer to each item or, in a graded model, of each category."""
        raise NotImplementedError

    def predict(self, newdata: Any) -> pd.DataFrame:
        """The `ability` of new students, from their answers to some or all of the same items."""
        scored = abilities(self._responses.recode(newdata), *self._scoring())
        return scored[self.ability.columns]

    def _information(self, theta: Floats) -> Floats:
        raise NotImplementedError

    def _expected_points(self, theta: Floats) -> Floats:
        raise NotImplementedError

    def _scoring(self) -> tuple[Floats, Floats]:
        """The arguments of `abilities`."""
        raise NotImplementedError

    def _summary(self, title: str, parameters: pd.DataFrame) -> Sequence[Section]:
        shown = ["model_Chi_sq", "model_df", "CFI", "RMSEA", "BIC"]
        return [
            f"{title}: {len(self.ability):,} students, {len(self.params):,} items",
            f"{'Converged' if self.converged else 'Not converged'} after {self.cycles} cycles; "
            f"log-likelihood {self.loglik:.3f}.",
            ("Item parameters", parameters),
            ("Item fit", self.item_fit[shown]),
            ("Fit indices", self.fit_indices.to_frame("value")),
        ]


def ability_axis(theta: Any) -> pd.Index:
    """The checked abilities at which to evaluate a curve."""
    if theta is None:
        return pd.Index(np.arange(-80, 81) / 20, name="theta")
    return pd.Index(numeric_matrix(np.ravel(theta), "theta").values[:, 0], name="theta")


def normal_log_weights(nodes: Floats) -> Floats:
    """The standard normal distribution on evenly spaced nodes."""
    return np.log(softmax(-(nodes**2) / 2))


def abilities(responses: Responses, log_chances: Floats, nodes: Floats) -> pd.DataFrame:
    """The mean, SD and mode of each student's posterior, for items x categories x nodes."""
    codes, prior = np.ascontiguousarray(responses.codes), normal_log_weights(nodes)
    patterns = codes.view(f"V{codes.shape[1]}").ravel()
    _, first, pattern = np.unique(patterns, return_index=True, return_inverse=True)

    def summarise(block: tuple[int, int]) -> Floats:
        answers = Answers(codes[first[slice(*block)]], log_chances.shape[1])
        posterior = softmax(answers.scores(log_chances) + prior)
        mean = posterior @ nodes
        variance = np.maximum(posterior @ nodes**2 - mean**2, 0)
        return np.column_stack([mean, np.sqrt(variance), nodes[posterior.argmax(axis=1)]])

    parts = thread_map(summarise, blocks(len(first), _CELLS_AT_ONCE // len(nodes)))
    return pd.DataFrame(np.concatenate(parts)[pattern], responses.students, ["EAP", "PSD", "MAP"])
