"""Several policies on the same patients, over many shuffles."""

import pandas as pd
import streamlit as st

from scout.charts.comparison import over_time, rate_title, tests_against_mistakes
from scout.dashboard import session
from scout.dashboard.memory import is_remembered, remembered
from scout.dashboard.privacy import is_classroom
from scout.dashboard.widgets import download, escaped, progress_bar, show_chart, show_table
from scout.experiments.comparison import DEFAULT_POLICIES, REPEATS, compare
from scout.experiments.tradeoff import frontiers
from scout.measures.assessment import YARDSTICK_SETTINGS
from scout.measures.practice import Practice
from scout.policies.registry import POLICIES
from scout.wording import comparison as comparison_words
from scout.wording.subgroups import subgroup_columns

session.through_app()

st.title("Compare policies", anchor=False)
selection, (cohort, origin) = session.selection(), session.cohort()
st.caption(escaped(f"{origin.title}: every policy meets the same patients, in the same orders."))
policies = st.multiselect(
    "Policies",
    list(POLICIES),
    DEFAULT_POLICIES,
    format_func=comparison_words.policy_label,
    key="compared policies",
    persist_state="session",
)
own = f"upload:{session.cohort_key()[0]}"  # forgetting an upload clears these
with st.expander("Repeats, the real order, and current practice"):
    left, middle, right = st.columns(3)
    most = 20 if is_classroom() else 200
    repeats = left.number_input(
        "Repeats", 2, most, 20, help=REPEATS.help, key="repeats", persist_state="session"
    )
    real_order = st.checkbox(
        "Also run the patients in their own order, where drift can show",
        origin.has_real_order,
        key=f"{own}:real order:{origin.has_real_order}",
        persist_state="session",
    )
    column = middle.selectbox(
        "Current practice",
        remembered("subgroups", session.cohort_key(), lambda: subgroup_columns(cohort)),
        None,
        placeholder="None",
        help="An existing score, or a yes/no column of whom clinicians chose to test. Everyone "
        "else is sent home, and a patient with no score is tested.",
        key=f"{own}:practice",
        persist_state="session",
    )
    cutoff = None
    if column is not None and pd.api.types.is_numeric_dtype(cohort.column(column)):
        cutoff = right.number_input(
            "Test at this score or more",
            value=None,
            format="%g",
            key=f"{own}:cutoff",
            persist_state="session",
        )
practice = None if column is None else Practice(column, cutoff)

settings = {
    name: value
    for name, value in selection.settings.items()
    if name in YARDSTICK_SETTINGS or any(POLICIES[policy].takes(name) for policy in policies)
}
key = session.cohort_key(), policies, repeats, real_order, practice, settings, selection.seed
is_quick = len(cohort) * repeats * len(policies) <= 600_000
if not (is_quick or is_remembered("comparison", key) or st.button("Compare", type="primary")):
    st.caption(f"This replays the cohort {repeats * len(policies) * (1 + real_order):,} times.")
    st.stop()
try:
    with progress_bar("Repeats") as progress:
        comparison = remembered(
            "comparison",
            key,
            lambda: compare(
                cohort,
                policies,
                repeats=repeats,
                seed=selection.seed,
                real_order=real_order,
                practice=practice,
                progress=progress,
                **settings,
            ),
        )
except ValueError as error:
    st.warning(escaped(error))
    st.stop()

st.markdown("\n".join(f"- {escaped(line)}" for line in comparison_words.reading(comparison)))
show_table(comparison_words.readable_table(comparison), "comparison", comparison.table)
st.caption(escaped(comparison_words.explanation(comparison)))

st.header("Tests against mistakes", anchor=False)
st.caption("Lower and further left is better. The lines are what the oracle could do.")
best = remembered("frontiers", session.cohort_key(), lambda: frontiers(cohort))
show_chart(tests_against_mistakes(comparison, best))
download(comparison.runs, "every-run", "Download every run as CSV")

st.header("Over time", anchor=False)
measures = {rate_title(limit): limit.kind.value for limit in comparison.limits}
measures |= {"Tests": "tested", "Cost": "cost"}
measure = measures[st.radio("Show", list(measures), horizontal=True, label_visibility="collapsed")]
orders = list(comparison.runs["order"].unique())
for place, order in zip(st.columns(len(orders)), orders, strict=True):
    with place:
        st.subheader(order.capitalize(), anchor=False)
        show_chart(over_time(comparison, measure, order))
st.caption("Each line is a mean, and its band holds the middle 95% of repeats.")
download(comparison.curves, "curves")
