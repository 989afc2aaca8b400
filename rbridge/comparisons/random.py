"""R's random stream, as sequences of draws: each draw must also end where R's does."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

import pyca
from rbridge import Comparison, Field, Inputs, KnownDifference, Trial, r_function


def _draws(seed: int, sample_kind: Any, steps: list[dict[str, Any]]) -> dict[str, Any]:
    stream = pyca.set_seed(seed, sample_kind=sample_kind)
    exact, normal = [np.empty(0)], [np.empty(0)]
    for step in steps:
        arguments = {name: value for name, value in step.items() if name != "draw"}
        values = getattr(stream, step["draw"])(**arguments).ravel("F")
        (normal if step["draw"] == "rnorm" else exact).append(values)
    return {"exact": np.concatenate([*exact, stream.runif(2)]), "normal": np.concatenate(normal)}


def _case(seed: int, *steps: dict[str, Any], sample_kind: str = "Rejection") -> Inputs:
    return {"seed": seed, "sample_kind": sample_kind, "steps": list(steps)}


def _step(draw: str, **arguments: Any) -> dict[str, Any]:
    return {"draw": draw, **arguments}


def _cases() -> dict[str, Inputs]:
    tied = [0.1, 0.3, 0.3, 0.05, 0.2, 0.3, 0.0, 1.0]
    samples = (
        _step("sample", x=10),
        _step("sample", x=1, size=3, replace=True),
        _step("sample", x=70_000, size=20),
        _step("sample", x=2e7, size=20),
        _step("sample", x=3e10, size=20, replace=True),
        _step("sample", x=8, size=6, prob=tied),
        _step("sample", x=8, size=30, replace=True, prob=tied),
        _step("sample", x=400, size=50, replace=True, prob=[i % 7 + 1.0 for i in range(400)]),
    )
    return {
        "uniforms": _case(1, _step("runif", n=700)),
        "normals": _case(-7, _step("rnorm", n=50, mean=[0.0, 10.0], sd=[1.0, 0.0, 2.0])),
        "samples": _case(42, *samples),
        "samples-before-3.6": _case(42, *samples, sample_kind="Rounding"),
        "binomials": _case(3, _step("rbinom", n=600, size=[10, 100, 10**6], prob=[0.3, 0.97])),
        "a billion trials": _case(1, _step("rbinom", n=300, size=10**9, prob=0.5)),
        "multinomials": _case(2**31 - 1, _step("rmultinom", n=30, size=5000, prob=tied)),
    }


@st.composite
def _samples(draw: st.DrawFn) -> dict[str, Any]:
    replace = draw(st.booleans())
    if draw(st.booleans()):
        edges = [2**15, 2**16, 2**16 + 1, 10**7 + 1, 2**31 - 1, 2**31, 2**32 + 1, 10**15]
        n = draw(st.integers(1, 300) | st.sampled_from(edges))
        size = draw(st.integers(0, 40 if replace else min(n, 40)))
        return _step("sample", x=float(n), size=size, replace=replace)
    prob = draw(_weights(st.integers(1, 12) | st.integers(195, 260)))
    size = draw(st.integers(1, 40 if replace else min(40, np.count_nonzero(prob).item())))
    return _step("sample", x=len(prob), size=size, replace=replace, prob=prob)


@st.composite
def _weights(draw: st.DrawFn, lengths: st.SearchStrategy[int]) -> list[float]:
    random, n = np.random.default_rng(draw(st.integers(0, 2**32))), draw(lengths)
    weights = random.integers(0, 9, n) / 10 if draw(st.booleans()) else random.random(n) ** 3
    weights[random.integers(n)] += 0.1
    return [float(weight) for weight in weights]


def _strategy() -> st.SearchStrategy[Inputs]:
    def step(draw: str, **arguments: Any) -> st.SearchStrategy[dict[str, Any]]:
        return st.builds(_step, st.just(draw), n=st.integers(0, 40), **arguments)

    def some(values: st.SearchStrategy[Any]) -> st.SearchStrategy[list[Any]]:
        return st.lists(values, min_size=1, max_size=3)

    trials = st.integers(0, 200) | st.integers(0, 10**9)
    steps = st.one_of(
        step("runif", min=some(st.floats(-9, 1)), max=some(st.floats(1, 9))),
        step("rnorm", mean=some(st.floats(-9, 9)), sd=some(st.floats(0, 9))),
        step("rbinom", size=some(trials), prob=some(st.floats(0, 1))),
        step("rmultinom", size=trials, prob=_weights(st.integers(1, 12))),
        _samples(),
    )
    return st.fixed_dictionaries(
        {
            "seed": st.integers(-(2**31) + 1, 2**31 - 1),
            "sample_kind": st.sampled_from(["Rejection", "Rounding"]),
            "steps": st.lists(steps, min_size=1, max_size=4),
        }
    )


_OVERFLOWS = 46_341  # the least integer whose square does not fit in 32 bits


def _wide_steps(trial: Trial) -> list[int]:
    """The binomial steps in which that gap can be within eight standard deviations."""
    return [
        at
        for at, step in enumerate(trial.inputs["steps"])
        if "nom" in step["draw"] and 4 * np.sqrt(np.max(step["size"])) > _OVERFLOWS
    ]


def _agrees_before_and_has_binomial_tails(trial: Trial) -> bool:
    from scipy.stats import binom, binomtest

    steps, first = trial.inputs["steps"], _wide_steps(trial)[0]
    before = _draws(**{**trial.inputs, "steps": steps[:first]})["exact"][:-2]
    size, stream = int(np.max(steps[first]["size"])), pyca.set_seed(trial.inputs["seed"])
    far = stream.rbinom(200_000, size, 0.5) >= size // 2 + _OVERFLOWS
    test = binomtest(far.sum(), len(far), binom.sf(size // 2 + _OVERFLOWS - 1, size, 0.5))
    return np.array_equal(before, trial.r["exact"][: len(before)]) and test.pvalue > 1e-6


WIDE_BINOMIALS = KnownDifference(
    name="binomial tails beyond a hundred million trials",
    reason="R squares a count's distance from the mode in 32 bits. From 46,341 on that overflows, "
    "and R accepts far values that it should reject. pyca does not, and the streams part there.",
    evidence="With a billion trials, 0.97% of R's counts are that far out, and 0.33% of pyca's; "
    "the binomial distribution has 0.34%. The draws before such a step are R's.",
    case="a billion trials",
    applies=_wide_steps,
    check=_agrees_before_and_has_binomial_tails,
)

COMPARISONS = [
    Comparison(
        name="set_seed",
        python=_draws,
        r=r_function("draws", __file__),
        fields=[
            Field("exact"),
            Field("normal", atol=1e-13, why="SciPy's normal quantile differs in the last bits"),
        ],
        cases=_cases,
        strategy=_strategy,
        known_differences=[WIDE_BINOMIALS],
        python_name="pyca.set_seed",
        r_name="set.seed",
    )
]
