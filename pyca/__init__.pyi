from . import datasets as datasets
from .core.errors import InputError as InputError
from .core.errors import PycaWarning as PycaWarning
from .core.random import RandomStream as RandomStream
from .core.random import set_seed as set_seed
from .core.results import Result as Result
