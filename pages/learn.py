"""Eight short lessons, each with its own link."""

import streamlit as st

from scout.dashboard import session
from scout.dashboard.glossary import GLOSSARY
from scout.dashboard.lesson_view import show_lesson
from scout.lessons.course import LESSONS
from scout.wording.result import NOT_A_DEVICE

session.through_app()

names = list(LESSONS)
titles = {name: f"{number}. {LESSONS[name].title}" for number, name in enumerate(names, start=1)}
linked = st.query_params.get("lesson")
st.session_state.setdefault("lesson", linked if linked in LESSONS else names[0])
with st.sidebar:
    name = st.radio(
        "Lessons", names, format_func=titles.__getitem__, key="lesson", persist_state="session"
    )
    with st.expander("Glossary"):
        st.markdown("\n\n".join(f"**{term}.** {meaning}" for term, meaning in GLOSSARY.items()))
    st.caption(NOT_A_DEVICE)
st.query_params.from_dict({"lesson": name})

st.title(titles[name], anchor=False)
show_lesson(LESSONS[name])
if name != names[-1]:
    following = names[names.index(name) + 1]
    st.button(
        f"Next: {LESSONS[following].title} →",
        on_click=lambda: st.session_state.update(lesson=following),
        type="tertiary",
    )
