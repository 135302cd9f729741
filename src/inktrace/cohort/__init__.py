"""Participants, their labels and their tasks, from recordings or from feature tables."""

from inktrace.cohort.core import Cohort

__all__ = ["Cohort"]
