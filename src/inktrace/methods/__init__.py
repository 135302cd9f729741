"""Classifiers, all of one shape: `fit(cohort)`, then `predict_proba(cohort)`, one value a participant."""
