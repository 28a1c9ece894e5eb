"""Drop all that a tab held, soon after it closes.

Streamlit keeps a closed tab's state in case it reconnects, and clears it only when some later
visitor happens to make it look. On a quiet computer that could be never.
"""

import gc
import threading
import time
from asyncio import Future
from collections.abc import Callable
from functools import partial
from typing import cast

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

# Long enough for a brief loss of connection. With three sweeps it is under the two minutes
# that the manual states.
GRACE_SECONDS = 60.0
SWEEP_SECONDS = 10.0

# For each tab: when it was last seen open, and how to empty it.
_tabs: dict[str, tuple[float, Callable[[], None]]] = {}


def is_served() -> bool:
    """False under Streamlit's test harness, whose runtime is a stand-in."""
    return Runtime.exists() and type(Runtime.instance()) is Runtime


def drop_this_tab_when_closed() -> None:
    if context := get_script_run_ctx():
        # Starting the state afresh also drops the controls' callbacks, which `clear` would keep.
        state = context.session_state._state
        _tabs[context.session_id] = time.monotonic(), partial(type(state).__init__, state)
        _sweeper()


@st.cache_resource(show_spinner=False)
def _sweeper() -> threading.Thread:
    thread = threading.Thread(target=_sweep, args=[Runtime.instance()], daemon=True)
    thread.start()
    return thread


def _sweep(runtime: Runtime) -> None:
    loop, closed_some = cast("Future[None]", runtime.stopped).get_loop(), False
    while True:
        time.sleep(SWEEP_SECONDS)
        # A download that was fetched stays at its address until two of these have passed.
        runtime.media_file_mgr.remove_orphaned_files()
        if closed_some:
            gc.collect()
        closed_some = False
        for tab, (last_open, empty) in list(_tabs.items()):
            if runtime.is_active_session(tab):
                _tabs[tab] = time.monotonic(), empty
            elif time.monotonic() - last_open >= GRACE_SECONDS:
                loop.call_soon_threadsafe(runtime.close_session, tab)
                # Closing is not enough: the server's loop still points at the last tab it served.
                loop.call_soon_threadsafe(empty)
                del _tabs[tab]
                closed_some = True
