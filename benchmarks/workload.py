"""The declaration of one timed job."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from rbridge import Inputs


@dataclass(frozen=True, kw_only=True)
class Peer:
    """Another Python implementation. Import it inside `call`."""

    call: Callable[..., Any]
    """Called with the inputs."""
    agrees: Callable[[Any, Any], Any] | None = None
    """Takes pyca's result and the peer's. None where the peer's method differs."""
    target: float | None = 2


@dataclass(frozen=True, kw_only=True)
class Workload:
    """One job, timed in pyca, in R and in each peer, after the answers are compared.

    Parameters
    ----------
    name : str
        The method and the size, such as "Ward, 10,000 x 10".
    inputs : callable
        Builds the named arguments; that is not timed.
    comparison : str, optional
        The rbridge comparison that checks agreement. Its two functions are the ones timed, unless
        `python` or `r` is given because they do more than a user's call would.
    python : callable, optional
        The pyca call to time.
    r : mapping, optional
        The R functions to time, as source by label.
    target : float, optional
        How many times faster than the fastest of them pyca should be.
    peers : mapping
        Python peers by label.
    scale : bool
        A long job that tests a bound on time or memory; it runs only with ``--scale``.
    """

    name: str
    inputs: Callable[[], Inputs]
    comparison: str | None = None
    python: Callable[..., Any] | None = None
    r: Mapping[str, str] | None = None
    target: float | None = 2
    peers: Mapping[str, Peer] = field(default_factory=dict)
    scale: bool = False

    @property
    def has_rivals(self) -> bool:
        """Whether anything is timed beside pyca."""
        return bool(self.comparison or self.r or self.peers)
