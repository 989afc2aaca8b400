"""Item response theory for binary items: the two-, three- and four-parameter logistic models."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.errors import InputError, listed, warn
from pyca.core.options import one_of
from pyca.core.results import Section
from pyca.testtheory import logistic
from pyca.testtheory.em import Answers, binary_log_chances, run_em, warn_if_unfinished
from pyca.testtheory.fit_indices import binary_item_fit, log_guard
from pyca.testtheory.responses import Responses, as_responses
from pyca.testtheory.scores import centred_correlations, item_total_correlations
from pyca.testtheory.trait import TraitModel, abilities, ability_axis, normal_log_weights

NODES = np.linspace(-3.2, 3.2, 17)
PARAMETERS = ["slope", "location", "lower_asym", "upper_asym"]

_STEEP_SLOPE = 10
_SMALLEST_START = 0.1


class IRT(TraitModel):
    """A fitted logistic model. `TraitModel` has the other attributes, the curves and `predict`.

    Attributes
    ----------
    model : {2, 3, 4}
    params, item_psd : DataFrame
        Each item's posterior mode and its SD: slope, location, lower_asym and upper_asym.
    q3 : DataFrame
        Yen's Q3, the correlations between items' residuals.
    loglik : float
        The items' log-likelihood, weighted by the students' posteriors.
    """

    model: int
    item_psd: pd.DataFrame
    q3: pd.DataFrame
    _log_chances: Floats

    plots: ClassVar = {**TraitModel.plots, "Q3": "item_response:residual_correlations"}
    guide: ClassVar = (
        "An item's location is the ability at which its curve is steepest, and its slope says how "
        "sharply it separates students there. The lower asymptote is the chance of a lucky guess "
        "and the upper one that of avoiding a slip. Abilities are on a standard normal scale. "
        "Pairs with Q3 beyond about 0.2 share something besides ability."
    )

    def item_response(self, theta: Any = None) -> pd.DataFrame:
        at = ability_axis(theta)
        return pd.DataFrame(self._expected_points(at.to_numpy()).T, at, self.params.index)

    def sections(self) -> Sequence[Section]:
        parameters = self.params.join(self.item_psd.add_prefix("psd_"))
        return self._summary(f"{self.model}-parameter logistic model", parameters)

    def _information(self, theta: Floats) -> Floats:
        return logistic.information(self.params.to_numpy(), theta)

    def _expected_points(self, theta: Floats) -> Floats:
        return logistic.curves(self.params.to_numpy(), theta).right

    def _scoring(self) -> tuple[Floats, Floats]:
        return self._log_chances, NODES


def irt(responses: Any, *, model: Literal[2, 3, 4] = 2, maxiter: int = 200) -> IRT:
    """Fit a logistic item response model by EM, with priors on the item parameters.

    R's ``exametrika::IRT``. The chance of a right answer is
    ``lower + (upper - lower) / (1 + exp(-slope * (theta - location)))``. The priors are
    lognormal(0, 0.5), normal(0, 2), beta(2, 5) and beta(10, 2), and locations stay within ±5.

    Parameters
    ----------
    responses : Responses, DataFrame or array
        Right (1), wrong (0) and missing answers, a row a student.
    model : {2, 3, 4}
        Slope and location; also a lower asymptote; also an upper one.
    maxiter : int
        The most cycles before the final one.

    Notes
    -----
    R jitters its search; this needs no seed. It also corrects R in these ways: the log-likelihood
    has each item's own prior removed, Q3 centres residuals by item, missing answers add nothing to
    the posterior SDs or the fit indices, short tests are not biased by the guard in the
    logarithms, and an item that falls with the total score is still fitted.

    References
    ----------
    Shojima (2022), Test Data Engineering, chapter 4. Springer.

    Examples
    --------
    >>> import pyca
    >>> fit = pyca.irt(pyca.datasets.load("lsat6"))
    >>> fit.params["slope"].round(2).tolist()
    [0.9, 0.74, 0.83, 0.73, 0.76]
    """
    data = as_responses(responses, "irt", ("binary",))
    one_of("model", model, (2, 3, 4))
    if len(data.items) < 2:
        raise InputError("irt needs at least 2 items whose answers vary; there is only one.")
    answers, prior = Answers(data.codes, 2), normal_log_weights(NODES)
    correct, guard = data.correct().astype(float), log_guard(len(data.items))

    def cycle(params: Floats) -> tuple[Floats, tuple[Floats, Floats], float]:
        log_chances = binary_log_chances(logistic.curves(params, NODES).right, guard)
        counts = answers.posterior(log_chances, prior).counts
        start = params.copy()
        start[start[:, 0] <= 0, 0] = _SMALLEST_START
        best, value = logistic.maximise(start, NODES, counts[:, 1], counts[:, 0])
        return best, (log_chances, counts), float(value.sum())

    run = run_em(
        cycle, _start(data, correct)[:, :model], maxiter, tolerance=1e-6, stop_on_fall=False
    )
    params, (log_chances, counts), _ = cycle(run.parameters)
    warn_if_unfinished(run.stop, run.cycles + 1)
    if (steep := params[:, 0] > _STEEP_SLOPE).any():
        warn(f"Item {listed(data.items[steep])} has a slope above 10; does it repeat another?")

    ability = abilities(data, log_chances, NODES)[["EAP", "PSD"]]
    residuals = correct - logistic.curves(params, ability["EAP"].to_numpy()).right.T
    observed, names = data.observed(), PARAMETERS[:model]
    item_loglik = logistic.log_likelihood(params, NODES, counts[:, 1], counts[:, 0])
    item_fit, fit_indices = binary_item_fit(data, item_loglik, model)
    return IRT(
        model=int(model),
        params=pd.DataFrame(params, data.items, names),
        item_psd=pd.DataFrame(
            logistic.posterior_sd(params, NODES, counts.sum(axis=1)), data.items, names
        ),
        ability=ability,
        q3=pd.DataFrame(
            centred_correlations(residuals * observed, observed), data.items, data.items
        ),
        item_fit=item_fit,
        fit_indices=fit_indices,
        loglik=float(item_loglik.sum()),
        cycles=run.cycles + 1,
        converged=run.stop == "converged",
        _responses=data,
        _log_chances=log_chances,
    )


def _start(data: Responses, correct: Floats) -> Floats:
    """Twice each item's correlation with the total and twice its threshold; 0.05 and 0.95."""
    observed, ones = data.observed(), np.ones(len(data.items))
    correlations = np.nan_to_num(item_total_correlations(correct, observed, ones))
    if (falling := correlations < 0).any():
        warn(
            f"Item {listed(data.items[falling])} falls as the total score rises, which the model "
            "cannot describe. Check its key."
        )
    thresholds = [NormalDist().inv_cdf(1 - p) for p in correct.sum(axis=0) / observed.sum(axis=0)]
    return np.column_stack([2 * correlations, 2 * np.array(thresholds), 0.05 * ones, 0.95 * ones])
