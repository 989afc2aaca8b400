"""Distances, trees, partitions and scaling."""
