"""Hypothesis strategies for the inputs on which ports go wrong, one module per kind of data."""

from rbridge.strategies.observations import observations, tied_observations
from rbridge.strategies.ordinal import ordinal_tables, questionnaires
from rbridge.strategies.responses import simulations
from rbridge.strategies.tables import contingency_tables, surveys

__all__ = [
    "contingency_tables",
    "observations",
    "ordinal_tables",
    "questionnaires",
    "simulations",
    "surveys",
    "tied_observations",
]
