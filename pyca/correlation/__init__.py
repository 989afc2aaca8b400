"""Correlations of ordinal variables."""
