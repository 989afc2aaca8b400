"""Simulated answers to tests, and strategies that draw them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from numpy.typing import NDArray

RESPONSE_TYPES = ("binary", "ordinal", "nominal", "rated")


class Simulation(NamedTuple):
    """Answers with the truth behind them. Classes, fields and categories count from 1."""

    responses: pd.DataFrame
    response_type: str
    key: list[int] | None
    student_class: NDArray[np.int64]
    item_field: NDArray[np.int64]
    chances: NDArray[np.float64]
    """Fields x categories x classes; binary categories are wrong and right."""

    def inputs(self, **options: Any) -> dict[str, Any]:
        """A comparison's inputs: the answers, their type and key, and the options."""
        key = {} if self.key is None else {"key": self.key}
        return {"responses": self.responses, "response_type": self.response_type, **key, **options}


def simulate(
    students: int,
    items: int,
    response_type: str = "binary",
    *,
    classes: int = 4,
    fields: int | None = None,
    categories: int = 4,
    missing: float = 0.0,
    separation: float = 2.0,
    seed: int = 0,
) -> Simulation:
    """Answers of students in equally likely classes to items dealt in turn to fields.

    Without `fields` each item has its own. Later classes do better and later fields are harder,
    over `separation` logits each way; nominal classes just have their own favourite answers.
    """
    random, fields = np.random.default_rng(seed), fields or items
    skill = separation * (np.linspace(-1, 1, classes) - np.linspace(-0.8, 0.8, fields)[:, None])
    categories = 2 if response_type == "binary" else categories
    item_field, student_class = np.arange(items) % fields, random.integers(classes, size=students)
    right = random.integers(categories, size=fields)
    if response_type in ("binary", "ordinal"):
        cuts = np.log(np.arange(1, categories) / np.arange(categories - 1, 0, -1))
        below = 1 / (1 + np.exp(skill[:, None] - cuts[:, None]))
        chances = np.diff(below, axis=1, prepend=0, append=1)
    else:
        lean = separation / 2 * random.normal(size=(fields, categories, classes))
        if response_type == "rated":
            lean /= 2
            lean[np.arange(fields), right] = skill + 1
        chances = np.exp(lean) / np.exp(lean).sum(axis=1, keepdims=True)
    draws, limits = random.random((students, items)), chances.cumsum(axis=1)[item_field]
    answers = np.full(draws.shape, int(response_type != "binary"))
    for category in range(categories - 1):
        answers += draws > limits[:, category].T[student_class]
    frame = pd.DataFrame(answers, columns=[f"Item{item + 1:02}" for item in range(items)])
    if missing:
        frame = frame.mask(random.random(draws.shape) < missing)
    key = (right[item_field] + 1).tolist() if response_type == "rated" else None
    return Simulation(frame, response_type, key, student_class + 1, item_field + 1, chances)


@st.composite
def simulations(
    draw: st.DrawFn,
    types: Sequence[str] = RESPONSE_TYPES,
    *,
    students: tuple[int, int] = (10, 80),
    items: tuple[int, int] = (3, 24),
    missing: Sequence[float] = (0.0, 0.0, 0.0, 0.1, 0.3),
) -> Simulation:
    """Small tests, weak to sharp. Items may be constant, skip a category or lack their key."""
    # Sizes come from the seed, because hypothesis favours the smallest.
    seed = draw(st.integers(0, 2**32 - 1))
    random = np.random.default_rng(seed)
    n_students, n_items = (int(random.integers(low, high + 1)) for low, high in (students, items))
    return simulate(
        n_students,
        n_items,
        draw(st.sampled_from(types)),
        classes=draw(st.integers(2, 6)),
        fields=draw(st.none() | st.integers(1, min(n_items, 5))),
        categories=draw(st.integers(3, 5)),
        missing=draw(st.sampled_from(missing)),
        separation=draw(st.sampled_from([1.0, 0.3, 2.0, 3.0])),
        seed=seed,
    )
