"""Close the gaps that Streamlit's settings leave open."""

import os
import sys

from scout.bundled import CLASSROOM_VARIABLE


def keep_data_here() -> None:
    from starlette.formparsers import MultiPartParser
    from streamlit import net_util

    # By default an upload larger than 1 MB passes through a temporary file on disk.
    MultiPartParser.spool_max_size = sys.maxsize
    # Streamlit asks a web service for this computer's address, to print it or to vet an origin.
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
    net_util.get_internal_ip = lambda: None


def drop_uploaded_copies() -> None:
    """Streamlit keeps its own copy of every upload until the tab is closed."""
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)


def is_classroom() -> bool:
    return bool(os.environ.get(CLASSROOM_VARIABLE))
