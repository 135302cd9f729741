"""Faults that make a cohort's results untrustworthy, and the safe repairs for them."""

from inktrace.audit.findings import Audit, Check, Finding
from inktrace.audit.pipeline import MEASURES, audit, measure_with_audit

__all__ = ["MEASURES", "Audit", "Check", "Finding", "audit", "measure_with_audit"]
