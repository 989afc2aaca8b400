"""Test data engineering, as in exametrika."""
