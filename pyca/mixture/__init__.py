"""Gaussian mixtures, as in mclust."""
