"""Saved models: one versioned file that holds a fitted method and all that is needed to judge its scores."""

from inktrace.model.core import Model, load_model

__all__ = ["Model", "load_model"]
