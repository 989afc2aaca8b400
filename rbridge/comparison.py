"""The declaration of a comparison, which drives replay, live runs, recording and fuzzing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from rbridge.cells import Cells

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Inputs: TypeAlias = Mapping[str, Any]
"""Named arguments, given to the Python and the R function alike.

A DataFrame reaches R as a data.frame, an array as a matrix, a list of scalars or a Series as a
vector, a Categorical as a factor, a dict as a named list, None as NULL and NaN as NA.
"""

Alignment: TypeAlias = Callable[
    [Mapping[str, Cells], Mapping[str, Cells]], tuple[Mapping[str, Cells], str]
]
"""From Python's fields and R's, R's after one transform, and its description ("" for none)."""


@dataclass(frozen=True)
class Field:
    """One compared quantity. Each cell must satisfy ``|python - R| <= atol + rtol * |R|``.

    Parameters
    ----------
    name : str
        A dotted path of attributes or keys in the Python result, such as "rows.mass".
    r : str, optional
        The entry of the list that R returns, nested with "$"; `name` by default.
    atol, rtol : float
        Without either, the values must be equal. Text is always compared exactly.
    why : str
        The reason for the tolerance.
    scaled : bool
        Multiply `atol` by R's largest absolute value, for fields in the units of the data.
    get : callable, optional
        Takes the value from the Python result, where `name` is not enough.
    when : callable, optional
        Takes the inputs, and says whether they call for this field. A field that is None on both
        sides needs no `when`.
    labels : {"all", "rows", "columns", "none"}
        Which names must agree, where both sides have them.
    """

    name: str = "value"
    r: str | None = None
    _: KW_ONLY
    atol: float = 0.0
    rtol: float = 0.0
    why: str = ""
    scaled: bool = False
    get: Callable[[Any], Any] | None = None
    when: Callable[[Inputs], bool] | None = None
    labels: Literal["all", "rows", "columns", "none"] = "all"

    def __post_init__(self) -> None:
        if not (0 <= self.atol < float("inf") and 0 <= self.rtol < float("inf")):
            raise ValueError(f"The tolerances of {self.name} must be finite and not negative.")

    def from_python(self, result: Any) -> Any:
        """The field's value in a Python result; the default name means the whole result."""
        if self.get is not None:
            return self.get(result)
        if self.name == "value" and not isinstance(result, Mapping):
            return result
        for step in self.name.split("."):
            result = (
                result.get(step) if isinstance(result, Mapping) else getattr(result, step, None)
            )
        return result

    def from_r(self, answer: Any) -> Any:
        """The field's value in R's answer."""
        if not isinstance(answer, Mapping):
            return answer if (self.r or self.name) == "value" else None
        for step in (self.r or self.name).split("$"):
            answer = answer.get(step) if isinstance(answer, Mapping) else None
        return answer


@dataclass(frozen=True)
class Trial:
    """Both sides' answers to one input. A side that refused has its message, and None as value."""

    inputs: Inputs
    result: Any
    python_error: str | None
    r: Any
    """R's value: a list is a dict, a vector a scalar or array, and with names a pandas object."""
    r_error: str | None
    r_warnings: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class KnownDifference:
    """A place where R is wrong. It is consulted only when the two sides disagree.

    Parameters
    ----------
    name : str
        A few words that name it.
    reason : str
        What R does, and what Python does instead.
    evidence : str
        How `check` shows that Python is right, with the figures of `case`.
    case : str
        The named case that shows it. A check fails if that case stops showing it.
    applies : callable
        Takes a `Trial`, and recognises R's fault. Keep it narrow.
    check : callable
        Takes a `Trial`, and returns whether Python's answer passes an independent check.
    fields : sequence of str
        The fields that may differ. By default all may, and either side may refuse the input.
    arbitrary : bool
        R's value there is chosen by rounding, so a change in it is not drift.
    """

    name: str
    reason: str
    evidence: str
    case: str
    applies: Callable[[Trial], Any]
    check: Callable[[Trial], Any]
    fields: Sequence[str] = ()
    arbitrary: bool = False


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A Python function, the R function that it must agree with, and how.

    Parameters
    ----------
    name : str
        Names the comparison and its reference file.
    python : callable
        Called as ``python(**inputs)``.
    r : str
        R code whose last expression is a function of the same arguments; see `r_function`. It
        returns a named list or one value. A seeded one calls ``set.seed`` itself.
    fields : sequence of Field
        What is compared; by default the whole result, exactly.
    cases : mapping or callable
        Named inputs, or a function that builds them.
    strategy : SearchStrategy or callable, optional
        A hypothesis strategy for inputs, or a function that builds it.
    corpus : int
        How many generated inputs are recorded, for replay without R.
    packages : sequence of str
        The R packages needed. They are loaded, not attached: write ``MASS::corresp``.
    align : callable, optional
        The one transform allowed between the answers: `Axes`, `Permutation` or `Partition`.
    known_differences : sequence of KnownDifference
    noisy : sequence of str
        Numeric inputs that are jittered by 1e-13 to find the cells on which R itself is
        unstable. Those cells alone are excused.
    refusal : exception type
        What the Python function raises for bad input. Any other exception is a mismatch.
    exempt : mapping
        The paths of numeric result fields that are not compared, each with the reason.
    python_name, r_name : str
        The functions as users know them, such as "pyca.corresp" and "MASS::corresp".
    arguments : mapping
        R's name for each Python argument that is not just R's with "_" for ".".
    """

    name: str
    python: Callable[..., Any]
    r: str
    fields: Sequence[Field] = (Field(),)
    cases: Mapping[str, Inputs] | Callable[[], Mapping[str, Inputs]] = field(default_factory=dict)
    strategy: "SearchStrategy[Any] | Callable[[], SearchStrategy[Any]] | None" = None
    corpus: int = 20
    packages: Sequence[str] = ()
    align: Alignment | None = None
    known_differences: Sequence[KnownDifference] = ()
    noisy: Sequence[str] = ()
    refusal: type[Exception] = ValueError
    exempt: Mapping[str, str] = field(default_factory=dict)
    python_name: str = ""
    r_name: str = ""
    arguments: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.name.replace("-", "_").isidentifier():
            raise ValueError(f"{self.name!r} must be letters, digits, _ and -: it names a file.")
        names = [field.name for field in self.fields]
        if not names or len(set(names)) < len(names):
            raise ValueError(f"{self.name} needs at least one field, and no name twice: {names}.")

    def named_cases(self) -> Mapping[str, Inputs]:
        """The declared inputs, by name."""
        return self.cases() if callable(self.cases) else self.cases

    def generated_inputs(self) -> "SearchStrategy[Any]":
        """The strategy."""
        if self.strategy is None:
            raise ValueError(f"{self.name} declares no strategy.")
        return self.strategy() if callable(self.strategy) else self.strategy
