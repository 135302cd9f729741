"""Bytes to recordings and tables, and back."""

from inktrace.io.reading import read

__all__ = ["read"]
