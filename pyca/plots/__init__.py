"""The drawings behind ``Result.plot``; the only package that needs matplotlib to load."""
