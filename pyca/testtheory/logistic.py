"""The logistic item model: its curves, its priors, and the best parameters for given counts.

Parameters are an array with a row per item: slope, location, then the lower and the upper
asymptote if the model has them. Every function treats all items at once.
"""

from typing import Any, NamedTuple

import numpy as np

from pyca.core.arrays import Floats

LOCATION_LIMIT = 5.0
LOG_SLOPE_SD = 0.5
LOCATION_SD = 2.0
# Beta(2, 5) for the lower asymptote and Beta(10, 2) for the upper, as the powers of x and 1 - x.
POWERS = np.array([[1.0, 9.0], [4.0, 1.0]])

_MOST_STEPS = 200
_MOST_HALVINGS = 60
_NEGLIGIBLE_GAIN = 1e-9  # in log posterior; a Newton step this small lands within rounding


class Curves(NamedTuple):
    """Each item (row) at each ability (column)."""

    right: Floats
    wrong: Floats
    above: Floats
    """The logistic function itself, before the asymptotes."""
    below: Floats
    """Its complement, without cancellation."""
    span: Floats
    """The distance between the asymptotes."""


def curves(params: Floats, theta: Floats) -> Curves:
    """The chances of a right and of a wrong answer."""
    count = params.shape[1]
    lower = params[:, 2:3] if count > 2 else np.zeros((1, 1))
    upper = params[:, 3:4] if count > 3 else np.ones((1, 1))
    odds_against = np.exp(np.clip(params[:, :1] * (params[:, 1:2] - theta), -700, 700))
    above = 1 / (1 + odds_against)
    below, span = odds_against * above, upper - lower
    if count == 2:
        return Curves(above, below, above, below, span)
    return Curves(lower + span * above, (1 - upper) + span * below, above, below, span)


def information(params: Floats, theta: Floats) -> Floats:
    """Fisher's information about ability."""
    at = curves(params, theta)
    return (params[:, :1] * at.span * at.above * at.below) ** 2 / (at.right * at.wrong)


def log_likelihood(params: Floats, theta: Floats, right: Floats, wrong: Floats) -> Floats:
    """Each item's log-likelihood, given its counts of right and wrong answers at each ability."""
    at = curves(params, theta)
    return np.asarray((right * np.log(at.right) + wrong * np.log(at.wrong)).sum(axis=1))


def log_prior(params: Floats) -> Floats:
    """Each item's log prior, up to exametrika's constant, which its stopping rule sees."""
    log_slope, asymptotes = np.log(params[:, 0]), params[:, 2:]
    near, far = POWERS[:, : asymptotes.shape[1]]
    return np.asarray(
        np.log(asymptotes) @ near
        + np.log1p(-asymptotes) @ far
        - ((log_slope / LOG_SLOPE_SD) ** 2 + (params[:, 1] / LOCATION_SD) ** 2) / 2
        - (log_slope + np.log(LOG_SLOPE_SD))
    )


def posterior_sd(params: Floats, theta: Floats, answers: Floats) -> Floats:
    """SDs from the expected information of the `answers` at each ability, plus the prior's."""
    at = curves(params, theta)
    slopes = _first_derivatives(params, theta, at)
    matrix: Any = (slopes * (answers / (at.right * at.wrong))[:, None]) @ slopes.transpose(0, 2, 1)
    _diagonal(matrix)[:] += _prior_derivatives(params)[1]
    variances = _diagonal(np.linalg.inv(matrix))
    return np.sqrt(np.where(variances > 0, variances, np.nan))


def maximise(start: Floats, theta: Floats, right: Floats, wrong: Floats) -> tuple[Floats, Floats]:
    """Each item's posterior mode and its log posterior there, by damped Newton steps."""

    def log_posterior(params: Floats) -> Floats:
        return log_likelihood(params, theta, right, wrong) + log_prior(params)

    params = _within_limits(start.copy())
    value = log_posterior(params)
    for _ in range(_MOST_STEPS):
        step, gain = _newton_step(params, theta, right, wrong)
        for _ in range(_MOST_HALVINGS):
            trial = _within_limits(params + step)
            with np.errstate(invalid="ignore", divide="ignore"):  # outside the priors' support
                reached = log_posterior(trial)
            worse = ~(reached >= value - _NEGLIGIBLE_GAIN - 1e-14 * np.abs(value))
            if not worse.any():
                params, value = trial, reached
                break
            step[worse] /= 2
        if gain.max() < _NEGLIGIBLE_GAIN:
            break
    return params, value


def _newton_step(
    params: Floats, theta: Floats, right: Floats, wrong: Floats
) -> tuple[Floats, Floats]:
    """An uphill step for each item, and twice the gain that it promises."""
    at = curves(params, theta)
    slopes = _first_derivatives(params, theta, at)
    pull, push = right / at.right, wrong / at.wrong
    residual = pull - push
    gradient, prior_curvature = _prior_derivatives(params)
    gradient += np.einsum("jkq,jq->jk", slopes, residual)
    weighted = slopes * (pull / at.right + push / at.wrong)[:, None]
    curvature = weighted @ slopes.transpose(0, 2, 1) - _bending(params, theta, at, residual)
    _diagonal(curvature)[:] += prior_curvature

    held = (np.abs(params[:, 1]) == LOCATION_LIMIT) & (params[:, 1] * gradient[:, 1] > 0)
    if held.any():
        gradient[held, 1] = curvature[held, 1] = curvature[held, :, 1] = 0
        curvature[held, 1, 1] = 1
    # Away from the mode the surface may bend upwards; mirroring those axes keeps the step uphill.
    bends, axes = np.linalg.eigh(curvature)
    along = np.einsum("jk,jkm->jm", gradient, axes) / np.maximum(np.abs(bends), 1e-8)
    step = np.einsum("jkm,jm->jk", axes, along)
    return step, (step * gradient).sum(axis=1)


def _first_derivatives(params: Floats, theta: Floats, at: Curves) -> Floats:
    """Of the chance of a right answer: items by parameters by abilities."""
    steepness = at.span * at.above * at.below
    by_parameter = [steepness * (theta - params[:, 1:2]), -steepness * params[:, :1]]
    return np.stack([*by_parameter, at.below, at.above][: params.shape[1]], axis=1)


def _bending(params: Floats, theta: Floats, at: Curves, weights: Floats) -> Floats:
    """The second derivatives of that chance, summed over abilities with `weights`."""
    count = params.shape[1]
    logit = np.empty((len(params), 2, len(theta)))  # derivatives of slope * (theta - location)
    logit[:, 0], logit[:, 1] = theta - params[:, 1:2], -params[:, :1]
    first = weights * at.above * at.below
    second = first * at.span * (at.below - at.above)
    total = np.zeros((len(params), count, count))
    total[:, :2, :2] = (logit * second[:, None]) @ logit.transpose(0, 2, 1)
    total[:, [0, 1], [1, 0]] -= (first * at.span).sum(axis=1, keepdims=True)
    for asymptote, sign in zip(range(2, count), (-1, 1), strict=False):
        mixed = sign * np.einsum("jkq,jq->jk", logit, first)
        total[:, asymptote, :2] = total[:, :2, asymptote] = mixed
    return total


def _prior_derivatives(params: Floats) -> tuple[Floats, Floats]:
    """The log prior's gradient, and its second derivatives with the sign turned."""
    slope, asymptotes = params[:, 0], params[:, 2:]
    near, far = POWERS[:, : asymptotes.shape[1]]
    shrink = np.log(slope) / LOG_SLOPE_SD**2 + 1
    gradient, curvature = np.empty_like(params), np.empty_like(params)
    gradient[:, 0], curvature[:, 0] = -shrink / slope, (LOG_SLOPE_SD**-2 - shrink) / slope**2
    gradient[:, 1], curvature[:, 1] = -params[:, 1] / LOCATION_SD**2, LOCATION_SD**-2
    gradient[:, 2:] = near / asymptotes - far / (1 - asymptotes)
    curvature[:, 2:] = near / asymptotes**2 + far / (1 - asymptotes) ** 2
    return gradient, curvature


def _within_limits(params: Floats) -> Floats:
    np.clip(params[:, 1], -LOCATION_LIMIT, LOCATION_LIMIT, out=params[:, 1])
    return params


def _diagonal(matrices: Floats) -> Floats:
    """A writable view of each matrix's diagonal."""
    return np.asarray(np.einsum("jkk->jk", matrices))
