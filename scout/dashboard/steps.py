"""The path that a clinician takes through the pages."""

from dataclasses import dataclass

import streamlit as st


@dataclass(frozen=True)
class Step:
    page: str
    title: str
    invitation: str


STEPS = (
    Step("pages/cohort.py", "Cohort", "look at the patients, or upload your own"),
    Step("pages/limit.py", "Choose a limit", "choose a limit"),
    Step("pages/result.py", "Result", "see the result, and who is missed"),
    Step("pages/rule.py", "Rule", "make a rule for the ward"),
    Step("pages/report.py", "Report", "take away a report"),
)


def link_to_next_step(after: str | None) -> None:
    """`after` is this page's title, or None for a page that is off the path."""
    step = STEPS[[None, *(step.title for step in STEPS)].index(after)]
    st.page_link(step.page, label=f"**Next: {step.invitation}**", icon=":material/arrow_forward:")
