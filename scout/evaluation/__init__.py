"""Measures of a run, of repeated runs, and of a cohort."""
