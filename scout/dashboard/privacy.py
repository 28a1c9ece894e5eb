"""Close the gaps that Streamlit's settings leave open."""

import sys


def keep_data_here() -> None:
    from starlette.formparsers import MultiPartParser
    from streamlit import net_util

    # By default an upload larger than 1 MB passes through a temporary file on disk.
    MultiPartParser.spool_max_size = sys.maxsize
    # Streamlit asks a web service for this computer's address, to print it or to vet an origin.
    net_util.get_external_ip = lambda: None
    net_util.get_internal_ip = lambda: None
