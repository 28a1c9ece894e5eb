"""What a limit costs in tests, and what a given capacity can promise."""

import pandas as pd
import streamlit as st

from scout.charts.comparison import growth_curve, savings_curve
from scout.dashboard import session
from scout.dashboard.memory import is_remembered, remembered
from scout.dashboard.widgets import download, escaped, progress_bar, show_chart, show_table
from scout.experiments import tradeoff
from scout.policies.limits import Limit
from scout.wording import result as wording
from scout.words import exact_percent, percent

session.through_app()

st.title("Choose a limit", anchor=False)
cohort, origin = session.cohort()
assessment = session.assessment()
run, entry = assessment.run, assessment.entry
if not entry.takes("max_missed") or run.policy == "oracle":
    st.info("This page needs a policy that works to a limit. Choose “SCOUT with spot checks”.")
    st.stop()
st.caption(escaped(f"{origin.title}. {entry.label}. {entry.origin}"))
session.show_warnings(assessment)

names = {wording.MISTAKE_NAMES[limit.kind]: limit for limit in assessment.limits}
varied = (
    st.radio("Vary the limit on", list(names), horizontal=True)
    if names.keys() > {"missed cases"}
    else None
)
current = names[varied or next(iter(names))]
repeats = 10 if len(cohort) <= 25_000 else 3
key = session.run_key(), current
if len(cohort) > 100_000 and not is_remembered("by limit", key) and not st.button("Work it out"):
    st.caption("This replays the cohort some 40 times, which takes a while at this size.")
    st.stop()

st.header("A looser limit saves more tests", anchor=False)
with progress_bar("Trying other limits") as progress:
    savings = remembered(
        "by limit",
        key,
        lambda: tradeoff.savings_by_limit(
            cohort,
            run.policy,
            run.settings,
            current.kind,
            repeats=repeats,
            seed=run.seed,
            progress=progress,
        ),
    )
saved = savings[savings["policy"] == run.policy].groupby("limit")["saved"].mean()
st.markdown(
    f"Keeping {wording.limits_in_words(assessment.limits)} saves "
    f"**{percent(saved[current.share])} of tests** on average."
)
show_chart(savings_curve(savings, current, wording.curve_names(assessment)))
st.caption(
    f"The band holds the middle 95% of {repeats} shuffles. The {assessment.best_name} knows in "
    "advance what a clinic must learn. Fix your limit before you use it: the promise does not "
    "cover a limit picked for how well it did."
)
download(savings, "savings-by-limit")

left, right = st.columns(2, gap="large")
with left:
    st.header("What can I promise?", anchor=False)
    capacity = st.slider("I can test this share of patients, %", 5, 100, 40, 5) / 100
    strictest = tradeoff.strictest_limit(savings, run.policy, capacity)
    if strictest is None:
        st.markdown(
            f"None of the limits tried fits. Even at {exact_percent(saved.index[-1])}, this policy "
            f"tested {percent(1 - saved.iloc[-1])} of patients on average."
        )
    else:
        st.markdown(
            f"You can keep **{wording.limits_in_words((Limit(current.kind, strictest),))}**. That "
            "is the strictest limit tried at which at least 9 runs in 10 tested "
            f"{percent(capacity)} or fewer. It is a share of the whole run: more are tested at the "
            "start."
        )
with right:
    st.header("What money does it save?", anchor=False)
    price = st.number_input("Price of one test, in your currency", 0.0, None, 50.0, 10.0, "%g")
    tests = saved[current.share] * len(cohort)
    st.markdown(
        f"About **{price * tests:,.0f}** on these {len(cohort):,} patients, or "
        f"{1000 * price * saved[current.share]:,.0f} per 1,000. That counts only the "
        f"{tests:,.0f} tests not done, and not the cost of any wrong call."
    )

st.header("What would a year of use bring?", anchor=False)
yearly = st.number_input("Patients a year", 100, 200_000, 20_000, 1000, width=260)
usual = {
    size for size in (250, 1000, 4000, 16_000, 64_000) if size < 0.7 * max(yearly, len(cohort))
}
own = {size for size in (len(cohort), yearly) if size <= 200_000}
sizes = sorted(own | {size for size in usual if all(abs(size / o - 1) > 0.35 for o in own)})
others = [size for size in sizes if size != len(cohort)]
with progress_bar("Trying other sizes") as progress:
    growth = remembered(
        "by size",
        (session.run_key(), sizes),
        lambda: tradeoff.savings_by_size(
            cohort, run.policy, run.settings, others, repeats=5, seed=run.seed, progress=progress
        ),
    )
# At the cohort's own size, reuse the runs above, so that the page gives one answer.
own_runs = savings[(savings["policy"] == run.policy) & (savings["limit"] == current.share)]
if len(cohort) in sizes:
    own_size = own_runs[["seed", "saved"]].assign(patients=len(cohort), resampled=False)
    growth = pd.concat([growth, own_size], ignore_index=True) if others else own_size
show_chart(growth_curve(growth))
by_size = growth.groupby("patients")["saved"].mean()
summary = {
    "Patients": sizes,
    "Drawn": ["by resampling" if size > len(cohort) else "from this cohort" for size in sizes],
    "Tests saved": by_size.map(percent).tolist(),
    "Money saved": [f"{price * size * by_size[size]:,.0f}" for size in sizes],
}
show_table(pd.DataFrame(summary), "savings-by-size", growth)
st.caption(
    "Five runs at each other size. Past this cohort's own the patients are resampled, so the same "
    "people recur. That flatters the risk model, and assumes that nothing changes all year."
)
