"""The models' names and sizes, and the M step that turns scatter into covariances.

The three letters of a name say whether volume, shape and orientation are Equal, Variable or the
Identity.
"""

import math
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from pyca.core.arrays import Floats

ModelName: TypeAlias = Literal[
    "EII", "VII", "EEI", "VEI", "EVI", "VVI",
    "EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV",
    "E", "V",
]  # fmt: skip

MULTIVARIATE: tuple[str, ...] = get_args(ModelName)[:14]
UNIVARIATE = ("E", "V")
WITHOUT_PRIOR = ("VEE", "EVE", "VVE", "EVV")

DESCRIPTIONS = {
    "E": "univariate, equal variance",
    "V": "univariate, unequal variance",
    "EII": "spherical, equal volume",
    "VII": "spherical, varying volume",
    "EEI": "diagonal, equal volume and shape",
    "VEI": "diagonal, equal shape",
    "EVI": "diagonal, equal volume",
    "VVI": "diagonal, varying volume and shape",
    "EEE": "ellipsoidal, equal volume, shape and orientation",
    "VEE": "ellipsoidal, equal shape and orientation",
    "EVE": "ellipsoidal, equal volume and orientation",
    "VVE": "ellipsoidal, equal orientation",
    "EEV": "ellipsoidal, equal volume and shape",
    "VEV": "ellipsoidal, equal shape",
    "EVV": "ellipsoidal, equal volume",
    "VVV": "ellipsoidal, varying volume, shape and orientation",
    "X": "univariate normal",
    "XII": "spherical multivariate normal",
    "XXI": "diagonal multivariate normal",
    "XXX": "ellipsoidal multivariate normal",
}


def letters(model: str) -> str:
    """The three letters of any model; a single normal (X) counts as the freest of its family."""
    return model.replace("X", "V").ljust(3, "I")


def is_diagonal(model: str) -> bool:
    """Whether the model's axes are the variables."""
    return letters(model)[2] == "I"


def single_normal(model: str) -> str:
    """What the model is called when it has one component."""
    return "".join(letter if letter == "I" else "X" for letter in model)


def parameter_count(model: str, d: int, groups: int, noise: bool) -> int:
    """The degrees of freedom. Noise has a proportion and a volume."""
    if groups == 0:
        return 1
    copies = [{"I": 0, "E": 1, "V": groups}[letter] for letter in letters(model)]
    covariances = copies[0] + copies[1] * (d - 1) + copies[2] * d * (d - 1) // 2
    return covariances + groups * d + groups - 1 + 2 * noise


class Control(NamedTuple):
    """When EM stops, and when it gives a fit up."""

    tol: float = 1e-5
    inner_tol: float = math.sqrt(np.finfo(float).eps)
    itmax: int = 2**31 - 1
    inner_itmax: int = 10**6
    eps: float = float(np.finfo(float).eps)


class Statistics(NamedTuple):
    """Each component's weight (the noise's last), mean, and root of its scatter matrix."""

    counts: Floats
    means: Floats
    roots: Floats


class Parameters(NamedTuple):
    """Proportions (the noise's last), means, roots of the covariances, and any shared axes."""

    pro: Floats
    means: Floats
    roots: Floats
    axes: Floats | None = None


class Unfit(Exception):
    """A model cannot be fitted; the argument is the reason."""


SINGULAR = "singular covariance"
VANISHED = "a component is too small"
