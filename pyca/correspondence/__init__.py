"""Simple and multiple correspondence analysis."""
