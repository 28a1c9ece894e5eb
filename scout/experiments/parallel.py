"""Run independent jobs side by side."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from scout.startup import import_for_good

Result = TypeVar("Result")
Progress = Callable[[int, int], None]

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_USUAL_PROCESSES = 8
# loky keeps a pool for each thread that asks, and Streamlit runs every change on a new thread.
_THE_THREAD_THAT_ASKS = ThreadPoolExecutor(1)


def run_jobs(
    jobs: Sequence[Callable[[], Result]],
    executor: Executor | None,
    progress: Progress | None,
    so_far: Callable[[dict[int, Result]], None] | None = None,
) -> list[Result]:
    """Each job carries its own seed, so the results do not depend on who runs it, or when.

    With no `executor` the caller works too, so the first result need not wait for a worker to
    start. Jobs are handed over a few at a time, so an interruption leaves little running and
    nothing to cancel. `so_far` is shown the finished ones, by position.
    """
    pool, most = executor or process_pool(), 2 * (_cores() if executor else _helpers())
    waiting = deque(range(len(jobs)))
    running: dict[Future[Result], int] = {}
    results: dict[int, Result] = {}
    while len(results) < len(jobs):
        own = waiting.popleft() if waiting and not executor else None
        while waiting and len(running) < most:
            position = waiting.popleft()
            running[pool.submit(jobs[position])] = position
        finished = {} if own is None else {own: jobs[own]()}
        for future in wait(running, 0 if finished else None, FIRST_COMPLETED).done:
            finished[running.pop(future)] = future.result()
        for position, result in finished.items():
            results[position] = result
            if progress:
                progress(len(results), len(jobs))
        if so_far:
            so_far(results)
    return [results[position] for position in range(len(jobs))]


def _cores() -> int:
    import loky

    return int(loky.cpu_count())


def _helpers() -> int:
    """How many workers there usually are. The caller takes one core."""
    return max(min(_cores(), _USUAL_PROCESSES) - 1, 1)


def process_pool(workers: int | None = None) -> Any:
    """The one pool that every caller shares, with at most a process for each core."""
    # Unlike the standard pool, loky's does not rerun the caller's script in each worker, so it is
    # safe in notebooks, in Streamlit and in scripts with no main guard.
    import loky

    return _THE_THREAD_THAT_ASKS.submit(
        loky.get_reusable_executor,
        min(_cores(), workers or _helpers()),
        timeout=60,
        env=_ONE_THREAD,
        initializer=_serve,
        initargs=(os.getpid(),),
    ).result()


def _serve(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and ends when the parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    import_for_good("scout.screening.replay")  # loky collects garbage between jobs

    def end_with_the_parent(first_parent: int) -> None:
        while os.getppid() == first_parent:
            time.sleep(0.5)
        os._exit(1)

    # On Windows a launcher may stand in between, and an orphan ends at its idle time-out instead.
    first = os.getppid() if os.name == "nt" else parent
    threading.Thread(target=end_with_the_parent, args=[first], daemon=True).start()
