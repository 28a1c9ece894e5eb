"""AppleTeA: the same policies decide when a small language model should ask a large one."""

import streamlit as st

from scout.cascade.replaying import SAMPLE_TRACES, load_trace, sweep
from scout.charts.cascade import accuracy_curve
from scout.dashboard import session
from scout.dashboard.memory import remembered
from scout.dashboard.widgets import download, escaped, progress_bar, show_chart
from scout.words import percent

session.through_app()

REPEATS = 10
POLICIES = {"logcbpside": "LogCBPSide: ask when in doubt", "logcb": "LogCB: explore by coin"}

st.title("When should a small language model ask a large one?", anchor=False)
st.markdown(
    "This is the apple-tasting paper's own application, and has nothing to do with patients. A "
    "small model answers each question. Asking the large one is the “test”, and the policy learns "
    "whether the two disagree only from the questions that it passes on."
)
name = st.radio(
    "Questions", list(SAMPLE_TRACES), format_func=SAMPLE_TRACES.__getitem__, horizontal=True
)
trace = load_trace(name)
with progress_bar("Replaying over a range of costs") as progress:
    results = remembered(
        f"sweep:{name}", (), lambda: sweep(trace, list(POLICIES), REPEATS, progress=progress)
    )

means = results[results["policy"] == "logcbpside"].groupby("miss_cost").mean(numeric_only=True)
half = means.iloc[int((means["escalated"] - 0.5).abs().argmin())]
own, random, small, large = (
    percent(half[f"{who}accuracy"], 1) for who in ("", "random_", "small_", "large_")
)
st.markdown(
    f"**Passing on {percent(half['escalated'])} of the questions, LogCBPSide got {own} right, "
    f"against {random} for passing on as many at random.** The small model alone gets {small}, and "
    f"the large one {large}."
)
show_chart(accuracy_curve(results, POLICIES))
st.caption(
    escaped(
        f"Each point is one cost, and the bands hold the middle 95% of {REPEATS} shuffles of "
        f"{len(trace.table):,} questions. The answers were recorded from {trace.about['small']} "
        f"and {trace.about['large']}. These are far smaller than the paper's models (Pythia 2.8B "
        "and Llama 2 13B), and the policies are this project's practical forms, so this does not "
        "reproduce the paper's figures."
    )
)
download(results, "cascade")
