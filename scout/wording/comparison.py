"""A comparison as a clinician reads it."""

import math
from typing import Any

import pandas as pd

from scout.experiments.comparison import BREACHES, PRACTICE, REAL_ORDER, SHUFFLED, Comparison
from scout.policies.registry import POLICIES
from scout.wording.result import limits_in_words
from scout.words import percent


def policy_label(name: str) -> str:
    return "Current practice" if name == PRACTICE else POLICIES[name].label


def explanation(comparison: Comparison) -> str:
    ratio = comparison.costs.missed / comparison.costs.needless
    return (
        "Each figure is the mean of the repeats. Brackets hold the middle 95% of repeats or, for "
        "the limit, a 95% interval. They show the luck of order and coin on these patients, not "
        f"that of a new cohort. Every policy is held to {limits_in_words(comparison.limits)}, "
        f"whether or not it promises that. Cost is in needless tests per 100 patients: a missed "
        f"case counts as {ratio:,.3g}, and a false alarm as only 1."
    )


def readable_table(comparison: Comparison) -> pd.DataFrame:
    table, per_100 = comparison.table, 100 / comparison.patients

    def cells(name: str, form: str, scale: float = 1.0) -> list[str]:
        return [
            "not judged" if math.isnan(mean) else f"{mean:{form}} ({low:{form}} to {high:{form}})"
            for mean, low, high in table[[name, f"{name}_low", f"{name}_high"]].to_numpy() * scale
        ]

    readable = pd.DataFrame(
        {
            "Policy": table["policy"].map(policy_label),
            "Order": table["order"],
            "Tested": cells("tests", ".0%", 1 / comparison.patients),
            "Missed cases": cells("missed", ",.0f"),
            "False alarms": cells("false_alarms", ",.0f"),
            "Sensitivity": cells("sensitivity", ".1%"),
            "Cost": cells("cost", ",.0f", per_100),
            "Runs ever above the limit": cells(BREACHES[0], ".0%"),
            "Runs ending above it": cells(BREACHES[1], ".0%"),
        }
    )
    return readable if table["order"].nunique() > 1 else readable.drop(columns="Order")


def reading(comparison: Comparison) -> list[str]:
    table = comparison.table
    runnable = table[table["policy"] != "oracle"]
    shuffled = runnable[runnable["order"] == SHUFFLED].set_index("policy")
    if shuffled.empty:
        return ["The oracle is only a yardstick. Add a policy that a clinic could run."]

    def tested(row: "pd.Series[Any]") -> str:
        return percent(row["tests"] / comparison.patients)

    def broke(row: "pd.Series[Any]") -> str:
        return f"{round(row[BREACHES[0]] * row['repeats'])} of {row['repeats']}"

    sentences = []
    safe = shuffled[shuffled[BREACHES[0]] == 0]
    if safe.empty:
        sentences.append("Every policy went above the limit in at least one shuffle.")
    else:
        name = str(safe["tests"].idxmin())
        sentences.append(
            f"Of those that stayed within the limit in every shuffle, “{policy_label(name)}” "
            f"needed the fewest tests: {tested(safe.loc[name])} of patients."  # type: ignore[arg-type]
        )
    for name, row in shuffled[shuffled[BREACHES[0]] > 0].iterrows():  # type: ignore[assignment]
        if name == PRACTICE or POLICIES[name].takes("alpha"):
            sentences.append(
                f"“{policy_label(name)}” tested {tested(row)}, and went above the limit in "
                f"{broke(row)} shuffles."
            )
    cheapest = str(shuffled["cost"].idxmin())
    but = ", but was above the limit in most runs" if shuffled[BREACHES[0]][cheapest] > 0.5 else ""
    sentences.append(f"“{policy_label(cheapest)}” had the lowest mean cost{but}.")
    for _, row in runnable[runnable["order"] == REAL_ORDER].iterrows():
        if row[BREACHES[0]] > shuffled[BREACHES[0]][row["policy"]] + 0.25:
            sentences.append(
                f"In the real order, “{policy_label(row['policy'])}” went above the limit in "
                f"{broke(row)} runs: more than in shuffles, which suggests that the patients "
                "changed."
            )
    if "scout" in shuffled.index:
        sentences.append(
            f"Only “{policy_label('scout')}” keeps its promise if the model is wrong or the "
            "patients change."
        )
    return sentences
