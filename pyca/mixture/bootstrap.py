"""The parametric bootstrap of the likelihood-ratio test for one more component."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.errors import InputError, warn
from pyca.core.inputs import counted_from_one
from pyca.core.options import real_number, whole_number
from pyca.core.parallel import job_map
from pyca.core.random import RandomStream, SampleKind
from pyca.core.results import Result, Section
from pyca.mixture import inputs
from pyca.mixture.models import WITHOUT_PRIOR, Control, ModelName, Parameters, Unfit, is_diagonal

if TYPE_CHECKING:
    from pyca.mixture.em import Fit, Sample

_VALUES_A_ROUND = 2 * 10**7
_FAILURES_A_REPLICATE = 100


class BootstrapLRT(Result):
    """The tests of `mclust_bootstrap_lrt`, each of G components against G + 1.

    Attributes
    ----------
    obs : Series
        Twice the observed gain in log-likelihood, for each G.
    boot : DataFrame
        The same for each replicate, one column a G.
    p_value : Series
        The share of replicates, counting the data as one, that gain at least as much.
    model_name : str
    level : float
    redrawn : int
        How many replicates had a singular fit, and were replaced.
    seed : int
    """

    obs: pd.Series
    boot: pd.DataFrame
    model_name: str
    level: float
    redrawn: int
    seed: int

    plots: ClassVar[Mapping[str, str]] = {"null": "mixture:null_distributions"}
    guide = (
        "Each row tests G components against one more. A small p-value says that data simulated "
        "with G components rarely gain as much from another. Keep the first G that is not rejected."
    )

    @property
    def p_value(self) -> pd.Series:
        return (((self.boot >= self.obs).sum() + 1) / (len(self.boot) + 1)).rename("p_value")

    def sections(self) -> Sequence[Section]:
        tests = self.tables()["tests"].set_axis([f"{g} vs {g + 1}" for g in self.obs.index])
        kept = self.obs.index[self.p_value > self.level]
        verdict = f"the first G not rejected is {kept[0]}" if len(kept) else "every G is rejected"
        return [
            "Bootstrap sequential LRT for the number of mixture components",
            f"Model {self.model_name}, {len(self.boot):,} replications, seed {self.seed}",
            ("Tests", tests.set_axis(["LRTS", "bootstrap p-value"], axis=1)),
            f"At level {self.level:g}, {verdict}.",
            f"Singular replicates drawn again: {self.redrawn:,}",
        ]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"tests": pd.concat([self.obs, self.p_value], axis=1), "boot": self.boot}


def mclust_bootstrap_lrt(
    data: Any,
    *,
    model_name: ModelName,
    nboot: int = 999,
    level: float = 0.05,
    max_g: int | None = None,
    seed: int | None = None,
    sample_kind: SampleKind = "Rejection",
    n_jobs: int | None = None,
) -> BootstrapLRT:
    """Test 1 against 2 components, 2 against 3 and so on, as R's ``mclustBootstrapLRT``.

    For a spherical or diagonal model, R's first test refits one component with a full covariance
    to the replicates but not to the data, and so rejects too often. Here both get the same model.

    Parameters
    ----------
    data : table
        Complete numeric observations, one a row.
    model_name : str
        The covariance model, such as "VVV".
    nboot : int
        The replicates for each test.
    level : float
        Stop at the first p-value above this, unless `max_g` is given.
    max_g : int, optional
        Run the tests up to this many components against one more, whatever their p-values.
    seed : int, optional
        Gives the replicates that R draws after ``set.seed(seed)``.
    sample_kind : {"Rejection", "Rounding"}
        "Rounding" is the sampler of R before 3.6.0.
    n_jobs : int, optional
        Processes for the replicates, through joblib.

    References
    ----------
    McLachlan (1987), On bootstrapping the likelihood ratio test statistic for the number of
    components in a normal mixture. Applied Statistics 36, 318-324.

    Examples
    --------
    >>> import pyca
    >>> waiting = pyca.datasets.load("faithful")["waiting"]
    >>> pyca.mclust_bootstrap_lrt(waiting, model_name="E", nboot=99, seed=1).p_value[1].item()
    0.01
    """
    from pyca.mixture.em import Sample
    from pyca.mixture.search import Search, starting_subset

    matrix, stream = inputs.observations(data), RandomStream(seed, sample_kind=sample_kind)
    n, d = matrix.values.shape
    [model] = inputs.candidate_models([model_name], n, d, has_prior=False)
    if not is_diagonal(model):
        inputs.require_independent(matrix)
    nboot, level = whole_number("nboot", nboot), real_number("level", level, 0, 1, strict=True)
    last = 8 if max_g is None else whole_number("max_g", max_g)
    sample = Sample.of(matrix.values, Control())
    search = Search(sample, starting_subset(n, stream))

    def fitted(groups: int) -> "tuple[str, Fit]":
        fit, name = search.run([groups], [model], 1)[groups, model], search.alias(groups, model)[1]
        if isinstance(fit, str):
            raise Unfit(f"Model {model} has no fit with G = {groups}: {fit}.")
        return name, search.finished(name, fit)

    observed, replicates, redrawn = list[float](), list[list[float]](), 0
    try:
        null = fitted(1)
        for groups in range(1, last + 1):
            other = fitted(groups + 1)
            gains, failures = _replicates(sample, null, other, nboot, stream, n_jobs)
            observed.append(2 * (other[1].loglik - null[1].loglik))
            replicates.append(gains)
            null, redrawn = other, redrawn + failures
            if max_g is None and (1 + sum(g >= observed[-1] for g in gains)) / (nboot + 1) > level:
                break
    except Unfit as reason:
        if not observed:
            raise InputError(f"{reason} Try a simpler model_name.") from None
        warn(f"{reason} The tests stop before it.")
    sizes = counted_from_one(len(observed), "G")
    return BootstrapLRT(
        obs=pd.Series(observed, sizes, name="obs"),
        boot=pd.DataFrame(replicates, sizes, counted_from_one(nboot, "replicate")).T,
        model_name=model,
        level=level,
        redrawn=redrawn,
        seed=stream.seed,
    )


def _replicates(
    sample: "Sample",
    null: "tuple[str, Fit]",
    other: "tuple[str, Fit]",
    nboot: int,
    stream: RandomStream,
    n_jobs: int | None,
) -> tuple[list[float], int]:
    """The first `nboot` gains that can be computed, and how many could not."""
    from pyca.mixture.simulation import Simulator

    simulator, n = Simulator.of(sample, *null), sample.columns.shape[1]
    starts = [(model, fit.parameters) for model, fit in (null, other)]
    gain = partial(_gain, replace(sample, columns=sample.columns[:, :0]), starts)
    gains, drawn, size = list[float](), 0, len(simulator.pro)
    while wanted := min(nboot - len(gains), 1 + _VALUES_A_ROUND // sample.columns.size):
        if drawn > _FAILURES_A_REPLICATE * (len(gains) + 10):
            raise Unfit(f"Nearly every replicate is singular with G = {size + 1}.")
        draws = [simulator.draw(n, stream)[1] for _ in range(wanted)]
        found = job_map(gain, draws, n_jobs=n_jobs, progress=f"Testing {size} vs {size + 1}")
        gains += [value for value in found if not math.isnan(value)]
        drawn += wanted
    return gains, drawn - nboot


def _gain(settings: "Sample", starts: Sequence[tuple[str, Parameters]], columns: Floats) -> float:
    sample = replace(settings, columns=columns)
    try:
        null, other = (_refitted_loglik(sample, *start) for start in starts)
    except Unfit:
        return math.nan
    return 2 * (other - null)


def _refitted_loglik(sample: "Sample", model: str, start: Parameters) -> float:
    """As mclust's ``em`` leaves it: after nothing more, a second run, or a last M step."""
    if "X" in model:
        return sample.single(model).loglik
    fit = sample.em(model, start)
    if model in WITHOUT_PRIOR:
        return fit.loglik
    if model in ("E", "VEV"):
        return sample.em(model, fit.parameters).loglik
    return sample.loglik(sample.lone_step(model, sample.statistics(model, fit.parameters)))
