"""The scenario in the page's address. Its keys and units are those of the command's flags.

Only built-in names and numbers are ever written there: never a file's name, columns or values.
"""

from collections.abc import Collection, Mapping
from typing import Any

import streamlit as st

from scout.settings import Setting


class Link:
    """Starting values from the address that opened this tab, and the values now in use."""

    def __init__(self) -> None:
        state = st.session_state
        self.opened: dict[str, str] = state.setdefault("link", st.query_params.to_dict())
        self._generation = state.setdefault("link generation", 0)
        self.current: dict[str, Any] = {}
        self.ignored: list[str] = []

    def key(self, name: str) -> str:
        return f"{name}:{self._generation}" if self._generation else name

    def choice(self, name: str, options: Collection[str], default: str) -> str:
        if self.opened.get(name, default) not in options:
            self._ignore(name)
        return self.opened.get(name, default)

    def number(self, setting: Setting, default: float) -> float:
        try:
            return float(setting.checked(float(self.opened.get(setting.name, default))))
        except ValueError:
            self._ignore(setting.name)
            return default

    def _ignore(self, name: str) -> None:
        self.opened.pop(name, None)
        self.ignored.append(name)

    def publish(self) -> None:
        texts = {n: v if isinstance(v, str) else f"{v:.10g}" for n, v in self.current.items()}
        if texts != st.query_params.to_dict():
            st.query_params.from_dict(texts)


def open_link(values: Mapping[str, Any]) -> None:
    """Start the sidebar afresh, as if the tab had been opened with these values."""
    st.session_state["link"] = {name: str(value) for name, value in values.items()}
    st.session_state["link generation"] = st.session_state.get("link generation", 0) + 1
