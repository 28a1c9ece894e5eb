"""The main page: one policy meets one cohort, patient by patient."""

import streamlit as st

from scout.charts.playback import pack
from scout.dashboard import session
from scout.dashboard.glossary import GLOSSARY
from scout.dashboard.memory import remembered
from scout.dashboard.player import show_player
from scout.dashboard.widgets import download, escaped
from scout.wording import result as wording
from scout.wording.promise import assumptions, promise
from scout.words import percent

session.through_app()

cohort, origin = session.cohort()
assessment = session.assessment()
entry, counts = assessment.entry, assessment.calls.counts()

# One container, so that a warning coming or going does not remount the player below it.
with st.container(gap="xsmall"):
    st.title("Who needs the test?", anchor=False)
    kind = "simulated patients" if cohort.truth else "patients"
    st.caption(escaped(f"{origin.title}, {len(cohort):,} {kind}. {entry.label}. {entry.origin}"))
    session.show_warnings(assessment)
    st.markdown(
        f"**{escaped(wording.headline(assessment))}** "
        + escaped(" ".join(wording.verdicts(assessment)))
    )
    saved, cases = counts["patients"] - counts["tests"], counts["cases"]
    figures = [
        ("Tests saved", f"{saved:,} ({percent(saved / len(cohort))})", GLOSSARY["Tests saved"]),
        ("Missed cases", f"{counts['missed']:,} of {cases:,}", GLOSSARY["Missed case"]),
        ("False alarms", f"{counts['false_alarms']:,}", GLOSSARY["False alarm"]),
        (
            "Sensitivity",
            percent(1 - counts["missed"] / cases, 1) if cases else "no cases",
            GLOSSARY["Sensitivity"],
        ),
        ("Limit", wording.limit_status(assessment), "Judged after every patient, and at the end."),
    ]
    for column, (label, value, meaning) in zip(st.columns(5), figures, strict=True):
        column.metric(label, value, help=meaning)

with st.container(), st.spinner("Drawing the run…"):
    packed = remembered("playback", session.run_key(), lambda: pack(assessment))
show_player(packed)

left, right = st.columns(2, gap="large")
with left:
    st.subheader(entry.label, anchor=False)
    st.markdown(f"**It promises:** {escaped(promise(assessment))}")
    st.markdown(f"**It assumes:** {escaped(assumptions(assessment))}")
with right:
    st.subheader(escaped(origin.title), anchor=False)
    st.markdown(escaped(origin.description))
    st.caption(f"**{assessment.best_name.capitalize()}:** {GLOSSARY['Oracle']}")
    download(assessment.run.log(cohort), "decisions", "Download every decision as CSV")
session.show_clinic(assessment)
