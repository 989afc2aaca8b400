from . import datasets as datasets
from .core.errors import InputError as InputError
from .core.errors import PycaWarning as PycaWarning
from .core.results import Result as Result
