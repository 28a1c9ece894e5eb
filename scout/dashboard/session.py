"""What every page starts from: the sidebar's selection, its cohort, and its run."""

import runpy
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from scout.bundled import APP_FOLDER
from scout.cohorts.cohort import Caution, Cohort, CohortError
from scout.cohorts.origin import Origin, built_in
from scout.dashboard.memory import remembered
from scout.dashboard.sidebar import UPLOAD, Selection, shuffle_upload
from scout.dashboard.upload import current_upload
from scout.dashboard.widgets import escaped
from scout.measures.assessment import Assessment, yardsticks
from scout.policies.registry import POLICIES
from scout.screening.replay import replay
from scout.wording import advice

_this_thread = threading.local()


@contextmanager
def inside_app() -> Iterator[None]:
    _this_thread.inside_app = True
    try:
        yield
    finally:
        _this_thread.inside_app = False


def through_app() -> None:
    """A deep link to a cold server runs a page without app.py. Start again from there."""
    if not getattr(_this_thread, "inside_app", False):
        runpy.run_path(str(APP_FOLDER / "app.py"), run_name="__main__")
        st.stop()


def selection() -> Selection:
    chosen: Selection = st.session_state["selection"]
    try:
        yardsticks(chosen.settings)
    except ValueError as error:
        st.error(escaped(str(error).partition(" Raise ")[0]) + " Change the losses in the sidebar.")
        st.stop()
    return chosen


def cohort_key() -> tuple[Any, ...]:
    chosen, upload = selection(), current_upload()
    if chosen.cohort == UPLOAD:
        return upload.key if upload else ()
    return chosen.cohort, chosen.scenario, chosen.seed if chosen.scenario else None


def cohort() -> tuple[Cohort, Origin]:
    """The selected cohort. Without a usable one, say what is needed and end the page."""
    chosen, upload = selection(), current_upload()
    with st.spinner("Loading the patients…"):
        if chosen.cohort != UPLOAD:
            return remembered(
                "cohort",
                cohort_key(),
                lambda: built_in(chosen.cohort, chosen.seed, chosen.scenario),
            )
        try:
            if upload:
                return upload.load()
            st.info("No file has been uploaded in this tab. A link never carries patient data.")
        except CohortError as error:
            st.warning(escaped(error.problem))
    st.page_link("pages/cohort.py", label="Go to the Cohort page", icon=":material/upload_file:")
    st.stop()


def run_key() -> tuple[Any, ...]:
    return cohort_key(), selection()


def assessment() -> Assessment:
    chosen, (patients, _) = selection(), cohort()

    def assess() -> Assessment:
        settings = POLICIES[chosen.policy].own(chosen.settings)
        run = replay(patients, chosen.policy, seed=chosen.seed, shuffle=chosen.shuffle, **settings)
        return Assessment.of(patients, run, chosen.settings)

    with st.spinner(f"Replaying {len(patients):,} patients…", show_time=True):
        return remembered("assessment", run_key(), assess)


def show_warnings(assessed: Assessment) -> None:
    """Whatever a reader must know before believing the result."""
    if shortfall := remembered("shortfall", run_key(), lambda: advice.shortfall(assessed)):
        st.warning("\n\n".join(map(escaped, shortfall)))
    if empty := advice.empty_promise(assessed):
        st.warning(escaped(empty))
    if selection().cohort != UPLOAD:
        return
    cautions = [note for note in assessed.cohort.notes if isinstance(note, Caution)]
    for note in cautions:
        if "by outcome, so this cannot" in note and not assessed.run.shuffled:
            st.warning(escaped(note))
            st.button("Shuffle the patients", on_click=shuffle_upload)
    if cautions:
        label = f"Cautions about this file: {len(cautions)}. Read them on the Cohort page."
        st.page_link("pages/cohort.py", label=label, icon=":material/warning:")
