"""Who needs the test? With no command, this opens the dashboard in your browser."""

import argparse
import os
import socket
import sys
import threading
from importlib import import_module

from scout.bundled import APP_FOLDER, CLASSROOM_VARIABLE
from scout.startup import import_for_good, stop_any_workers

_SLOW_TO_LOAD = ("pandas", "scipy.special")
_LOOPBACK = ("localhost", "127.0.0.1")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="the dashboard's port (default: 8501)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument(
        "--classroom",
        nargs="?",
        const="0.0.0.0",
        metavar="ADDRESS",
        help="let the local network open the dashboard, with uploads off; optionally on just one "
        "of this computer's addresses",
    )


def server_flags(arguments: argparse.Namespace) -> list[str]:
    """Given as flags, so that no Streamlit settings of the user's own can loosen them."""
    flags = [
        "--browser.gatherUsageStats=false",
        f"--server.address={arguments.classroom or '127.0.0.1'}",
    ]
    if arguments.classroom:
        # Students reach this computer by names that it cannot know. No patient data is served.
        flags += ["--server.allowedHosts=*", "--server.maxUploadSize=1"]
    else:
        flags += [f"--server.allowedHosts={host}" for host in _LOOPBACK]
    if arguments.port is not None:
        flags.append(f"--server.port={arguments.port}")
    return flags + ["--server.headless=true"] * arguments.no_browser


def main(arguments: argparse.Namespace) -> None:
    streamlit = import_for_good("streamlit.web.cli").main
    from scout.dashboard.privacy import keep_data_here

    if arguments.port is not None and not 1 <= arguments.port <= 65535:
        raise ValueError("--port must be from 1 to 65535.")
    if arguments.classroom:
        os.environ[CLASSROOM_VARIABLE] = "1"
        host = socket.gethostname() if arguments.classroom == "0.0.0.0" else arguments.classroom
        print(
            "Classroom mode: anyone on this network can open the dashboard, and uploads are off.\n"
            f"Students can try http://{host}:{arguments.port or 8501}/learn",
            flush=True,
        )
    keep_data_here()
    # The first page needs these, and the server would otherwise idle while the browser loads.
    threading.Thread(target=lambda: [*map(import_module, _SLOW_TO_LOAD)], daemon=True).start()
    # Streamlit reads the script's place from here, to find the .streamlit folder beside it.
    sys.argv = ["streamlit", "run", str(APP_FOLDER / "app.py"), *server_flags(arguments)]
    try:
        streamlit(prog_name="streamlit")
    finally:
        stop_any_workers()
