"""The loop, its runner and its storage. Knows nothing of the terminal."""

__version__ = "0.1.0"
