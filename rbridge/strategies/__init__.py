"""Hypothesis strategies for the inputs on which ports go wrong, one module per kind of data."""
