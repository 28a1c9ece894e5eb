"""The dashboard: its pages, and the settings that they share."""

import streamlit as st

from scout.dashboard.privacy import keep_data_here
from scout.dashboard.session import inside_app
from scout.dashboard.sidebar import Sidebar
from scout.wording.result import NOT_A_DEVICE

keep_data_here()
st.set_page_config(page_title="SCOUT: who needs the test?", page_icon="🩺", layout="wide")
st.html(
    """<style>
    [data-testid=stMainBlockContainer] { padding: 4.2rem 2rem 3rem; max-width: 110rem; }
    [data-testid=stSidebarHeader] { height: 2rem; margin-bottom: 0; }
    [data-testid=stHeading] h1 { padding: 0 0 0.5rem; }
    [data-testid=stCaptionContainer] { opacity: 0.8; }
    </style>"""
)

compare = st.Page("pages/compare.py", title="Compare")
clinical = [
    st.Page("pages/watch.py", title="Watch", default=True),
    st.Page("pages/cohort.py", title="Cohort"),
    st.Page("pages/result.py", title="Result"),
    st.Page("pages/limit.py", title="Choose a limit"),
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
