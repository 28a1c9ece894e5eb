"""The dashboard: its pages, and the settings that they share."""

from pathlib import Path

import streamlit as st

from scout import dashboard
from scout.dashboard.answers import accept_decimal_commas
from scout.dashboard.closed_tabs import drop_this_tab_when_closed
from scout.dashboard.privacy import keep_data_here
from scout.dashboard.session import inside_app
from scout.dashboard.sidebar import Sidebar
from scout.dashboard.steps import STEPS
from scout.wording.result import NOT_A_DEVICE

keep_data_here()
drop_this_tab_when_closed()
st.set_page_config(page_title="SCOUT: who needs the test?", page_icon="🩺", layout="wide")
st.html(Path(dashboard.__file__).with_name("pages.css"))
accept_decimal_commas()

compare = st.Page("pages/compare.py", title="Compare")
clinical = [
    st.Page("pages/watch.py", title="Watch", default=True),
    *(st.Page(step.page, title=f"{n}. {step.title}") for n, step in enumerate(STEPS, start=1)),
    compare,
]
learn = st.Page("pages/learn.py", title="Learn")
cascade = st.Page("pages/cascade.py", title="Language-model cascade")
page = st.navigation({"": [*clinical, learn], "Beyond the clinic": [cascade]}, position="top")

if page.title in [own.title for own in clinical]:
    with st.sidebar:
        Sidebar(comparing=page.title == compare.title).ask()
        st.caption(NOT_A_DEVICE)
with inside_app():
    page.run()
