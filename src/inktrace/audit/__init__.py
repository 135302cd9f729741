"""Faults that make a cohort's results untrustworthy, and the safe repairs for them."""

from inktrace.audit.findings import Audit, Finding
from inktrace.audit.pipeline import MEASURES, audit

__all__ = ["MEASURES", "Audit", "Finding", "audit"]
