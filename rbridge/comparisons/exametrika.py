"""What the comparisons with exametrika share. The R half is exametrika.R."""

from collections.abc import Callable, Sequence
from typing import Any

import pyca
from rbridge.agreement import agree
from rbridge.cells import cells
from rbridge.comparison import Field, KnownDifference, Trial

SHARED_R = __file__
SHORT_TEST = 12


def formatted(model: Callable[..., Any]) -> Callable[..., Any]:
    """A model that also takes `data_format`'s arguments, as ``as_exametrika`` does in R."""

    def fit(
        responses: Any, response_type: Any = None, key: Any = None, w: Any = None, **options: Any
    ) -> Any:
        data = pyca.data_format(responses, response_type=response_type, key=key, w=w)
        return model(data, **options)

    return fit


def fit_index_fields(atol: float, why: str, *names: str) -> list[Field]:
    """Fields for tables of fit indices; R gives them through ``fit_indices`` and ``item_fit``."""
    return [
        Field(name, atol=atol, rtol=atol, why=why, labels="columns")
        for name in names or ["fit_indices"]
    ]


def repaired_difference(
    fields: Sequence[Field],
    *,
    name: str,
    reason: str,
    evidence: str,
    case: str,
    applies: Callable[[Trial], Any],
) -> KnownDifference:
    """A fault whose check is that every field agrees with ``beside_repaired``'s other answer."""
    return KnownDifference(
        name=name,
        reason=reason,
        evidence=f"Every field agrees with exametrika once that is repaired. {evidence}",
        case=case,
        applies=lambda trial: _both_answered(trial) and applies(trial),
        check=lambda trial: not disagreements(fields, trial, trial.r["repaired"]),
    )


def disagreements(fields: Sequence[Field], trial: Trial, answer: Any) -> list[str]:
    """Where Python's result departs from one of R's answers."""
    problems = []
    for field in fields:
        if field.when is None or field.when(trial.inputs):
            pair = field.from_python(trial.result), field.from_r(answer)
            ours, theirs = (None if value is None else cells(value) for value in pair)
            if (ours or theirs) and (problem := agree(field, ours, theirs).problem):
                problems.append(problem)
    return problems


def has_missing(trial: Trial) -> bool:
    """Whether the fitted responses have gaps."""
    return not trial.result.responses.observed().all()


def is_short(trial: Trial) -> bool:
    """Whether exametrika's guard of exp(-items) is larger than pyca's."""
    return len(trial.result.responses.items) < SHORT_TEST


def _both_answered(trial: Trial) -> bool:
    return trial.result is not None and trial.r is not None and "repaired" in trial.r
