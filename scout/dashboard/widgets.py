"""Show text, tables and charts in a way that keeps users' text as text."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import streamlit as st

from scout.cohorts.cohort import Caution
from scout.experiments.parallel import Progress
from scout.spreadsheet import to_csv_bytes

# Streamlit finds links, emoji and arrows after it has removed the backslashes. An invisible word
# joiner is what stops those.
_FOUND_AFTER_ESCAPING = re.compile(r":(?=\S)|www(?=\.)|@|-(?=[->])|[<>~](?=[-=])", re.IGNORECASE)


def escaped(text: object) -> str:
    """Text that Markdown will show as it was typed."""
    joined = _FOUND_AFTER_ESCAPING.sub("\\g<0>\u2060", " ".join(str(text).split()))
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", joined)


def show_notes(notes: Iterable[str]) -> None:
    changes = []
    for note in notes:
        if isinstance(note, Caution):
            st.warning(escaped(note))
        else:
            changes.append(f"- {escaped(note)}")
    if changes:
        st.markdown("\n".join(changes))


def download(table: pd.DataFrame, name: str, label: str = "Download as CSV") -> None:
    st.download_button(
        label,
        lambda: to_csv_bytes(table),
        f"{name}.csv",
        "text/csv",
        key=f"download:{name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def _cell(value: object) -> str:
    text = escaped(f"{value:,}" if isinstance(value, int) else value)
    # An interval is hard to read when it breaks across lines.
    return re.sub(r"\\\(\S+ to \S+\\\)", lambda found: found[0].replace(" ", "\u00a0"), text)


def show_table(table: pd.DataFrame, name: str, numbers: pd.DataFrame | None = None) -> None:
    """A small table, with a download of it or of the `numbers` behind it."""
    shown = table.map(_cell)
    st.table(shown.rename(columns=escaped), hide_index=True, border="horizontal")
    download(table if numbers is None else numbers, name)


def show_chart(figure: Any, key: str | None = None) -> None:
    # The mode bar has a button that would send the chart to a cloud service.
    st.plotly_chart(figure, config={"displayModeBar": False}, key=key)


@contextmanager
def progress_bar(what: str) -> Iterator[Progress]:
    bar = st.progress(0.0, f"{what}…")

    def show(done: int, total: int) -> None:
        bar.progress(done / total, f"{what}: {done:,} of {total:,}")

    try:
        yield show
    finally:
        bar.empty()
