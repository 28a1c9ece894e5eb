"""AppleTeA: the same policies decide when a small language model should ask a large one."""

import streamlit as st

from scout.cascade.replaying import SAMPLE_TRACES, at_equal_shares, load_trace, sweep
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

curves = at_equal_shares(results)
means = curves[curves["policy"] == "logcbpside"].groupby("escalated").mean(numeric_only=True)
small, own, large = (percent(means["accuracy"][share], 1) for share in (0.0, 0.5, 1.0))
st.markdown(
    f"**Passing on half of the questions, LogCBPSide gets {own} right, against "
    f"{percent(means['random_accuracy'][0.5], 1)} for passing on as many at random.** The small "
    f"model alone gets {small}, and the large one {large}."
)
show_chart(accuracy_curve(curves, POLICIES))
st.caption(
    escaped(
        f"Each of {REPEATS} shuffles of the {len(trace.table):,} questions was replayed at a range "
        "of costs, with straight lines drawn between the results. The bands hold the middle 95% of "
        f"the shuffles. The answers were recorded from {trace.about['small']} "
        f"and {trace.about['large']}. These are far smaller than the paper's models (Pythia 2.8B "
        "and Llama 2 13B), and the policies are this project's practical forms, so this does not "
        "reproduce the paper's figures."
    )
)
download(results, "cascade")
