"""Describe a cohort's patients, as the first table of a paper would."""

from typing import Any

import pandas as pd

from scout.cohorts.cohort import Cohort
from scout.cohorts.terms import category_counts

_MOST_CATEGORIES = 8


def baseline_table(cohort: Cohort) -> pd.DataFrame:
    """Medians with quartiles, and counts with shares of those recorded, by outcome."""
    ill = cohort.outcome.to_numpy() == 1
    rows = []
    for name, column in cohort.features.items():
        groups = (column[ill].dropna(), column[~ill].dropna())
        is_number = pd.api.types.is_numeric_dtype(column)
        if is_number and not column.dropna().isin([0, 1]).all():
            rows.append([name, "median (quartiles)", *map(_quartiles, groups)])
        elif is_number:
            level = "yes" if pd.api.types.is_bool_dtype(column) else "1"
            rows.append([name, level, *(_count(int(group.sum()), len(group)) for group in groups)])
        else:
            counts = [category_counts(group) for group in groups]
            rows += [
                [name, level, *(_count(c.get(level, 0), sum(c.values())) for c in counts)]
                for level in list(category_counts(column))[:_MOST_CATEGORIES]
            ]
    return pd.DataFrame(
        rows, columns=["Feature", "Value", f"Ill ({ill.sum():,})", f"Well ({(~ill).sum():,})"]
    )


def gap_table(cohort: Cohort) -> pd.DataFrame:
    gaps = cohort.features.isna().sum()
    return pd.DataFrame(
        {"Feature": gaps.index, "Missing": gaps.to_numpy(), "Share": gaps.to_numpy() / len(cohort)}
    )


def _quartiles(values: "pd.Series[Any]") -> str:
    if values.empty:
        return "none recorded"
    low, median, high = (f"{float(f'{q:.4g}'):,.10g}" for q in values.quantile([0.25, 0.5, 0.75]))
    return f"{median} ({low} to {high})"


def _count(count: int, total: int) -> str:
    return f"{count:,} ({count / total:.0%})" if total else "none recorded"
