"""Results kept for one browser tab. Streamlit's own caches are shared by every visitor."""

import gc
from collections.abc import Callable
from typing import TypeVar

import streamlit as st

Value = TypeVar("Value")


def is_remembered(slot: str, key: object) -> bool:
    slots = st.session_state.setdefault("remembered", {})
    return slot in slots and slots[slot][0] == repr(key)


def remembered(slot: str, key: object, compute: Callable[[], Value]) -> Value:
    """Each slot holds its latest value only, which bounds the memory."""
    if not is_remembered(slot, key):
        st.session_state["remembered"].pop(slot, None)
        st.session_state["remembered"][slot] = repr(key), compute()
    value: Value = st.session_state["remembered"][slot][1]
    return value


def forget_results() -> None:
    st.session_state["remembered"] = {}
    gc.collect()  # the server does not, after each run of a page
