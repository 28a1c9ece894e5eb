"""Show one lesson: its question, the student's guess, and then what the engine finds."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from scout.dashboard.link import open_link
from scout.dashboard.widgets import escaped, show_chart, show_table
from scout.lessons import clinician
from scout.lessons.course import LESSONS
from scout.lessons.lesson import Finding, Lesson
from scout.words import exact_percent


# Lessons hold simulated patients only, so a whole class can share the results.
@st.cache_data(max_entries=200, show_spinner="Running the policies…", show_time=True)
def _finding(name: str, seed: int, values: dict[str, float]) -> Finding:
    find = LESSONS[name].find
    assert find is not None
    return find(seed, **values)


def show_lesson(lesson: Lesson) -> None:
    st.markdown(lesson.story)
    guess = st.radio(
        f"**{lesson.question}** Guess first.",
        lesson.guesses,
        None,
        horizontal=True,
        key=f"guess:{lesson.name}",
        persist_state="session",
    )
    if guess is None:
        return
    seed = 100 * st.session_state.setdefault(f"draws:{lesson.name}", 0)
    link = _experiment(lesson, guess, seed) if lesson.find else _game(lesson, guess, seed)
    with st.container(horizontal=True):
        if st.button("Open this on the main page"):
            open_link({"seed": seed, **link})
            st.switch_page("pages/watch.py")
        st.button("Try again with new patients", on_click=_draw_again, args=[lesson.name])
    with st.expander("The formulas"):
        st.markdown(lesson.formulas)


def _draw_again(name: str) -> None:
    st.session_state[f"draws:{name}"] += 1


def _reveal(lesson: Lesson, guess: str, right_guess: int, answer: str) -> None:
    right = lesson.guesses[right_guess]
    opening = "You guessed right" if guess == right else "The answer"
    (st.success if guess == right else st.info)(f"**{opening}: “{right}”.** {escaped(answer)}")


def _experiment(lesson: Lesson, guess: str, seed: int) -> Mapping[str, Any]:
    values = {
        control.name: column.select_slider(
            control.label,
            control.options,
            control.default,
            format_func=exact_percent if control.is_share else "{:,g}".format,
            key=f"control:{lesson.name}:{control.name}",
        )
        for control, column in zip(lesson.controls, st.columns(2, gap="large"), strict=False)
    }
    finding = _finding(lesson.name, seed, values)
    picture, words = st.columns([5, 3])
    with picture:
        show_chart(finding.chart)
    with words:
        _reveal(lesson, guess, finding.right_guess, finding.answer)
    return finding.link


def _game(lesson: Lesson, guess: str, seed: int) -> Mapping[str, Any]:
    clinic = clinician.Clinic(seed)
    actions: list[str] = st.session_state.setdefault(f"actions:{seed}", [])
    notebook = clinic.notebook(actions)

    def act(action: str) -> None:
        if len(actions) < clinician.PATIENTS:  # a double click on the last patient
            actions.append(action)

    if len(actions) < clinician.PATIENTS:
        st.progress(
            len(actions) / clinician.PATIENTS, f"Patient {len(actions) + 1} of {clinician.PATIENTS}"
        )
        patient = clinic.patients.features.iloc[len(actions)]
        for column, (name, value) in zip(st.columns(len(patient)), patient.items(), strict=True):
            yes_or_no = clinic.patients.features[name].dtype == bool
            column.metric(str(name), ("Yes" if value else "No") if yes_or_no else f"{value:g}")
        with st.container(horizontal=True, vertical_alignment="center"):
            for action in clinician.ACTIONS:
                st.button(action, on_click=act, args=[action], type="primary")
            if actions:
                st.markdown(f"The last patient's result: **{notebook['Result'].iloc[-1]}**.")
    else:
        scores = clinic.scores(actions)
        yours, fresh = scores.iloc[0], int(scores["Tests"].iloc[1])
        _reveal(
            lesson,
            guess,
            (fresh >= clinician.PATIENTS / 2) + (fresh == clinician.PATIENTS),
            f"You tested {yours['Tests']}, missed {yours['Missed cases']} and treated "
            f"{yours['False alarms']} who were well. From scratch SCOUT tested {fresh}: it has "
            "none of your medical knowledge, and so few patients prove nothing. The other rows met "
            "these same patients with experience behind them. Luck counts for much in so small a "
            "clinic.",
        )
        show_chart(clinician.scores_chart(scores))
        show_table(scores, "scores")
        notebook["In fact"] = clinic.patients.outcome.map({0: "well", 1: "ill"})
    if actions:
        st.dataframe(notebook[::-1], hide_index=True, height=220)
    return {"cohort": "covid", "policy": "scout", "size": clinician.EXPERIENCE + clinician.PATIENTS}
