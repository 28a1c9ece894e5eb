"""Run independent jobs side by side."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, as_completed
from typing import TypeVar

Result = TypeVar("Result")
Progress = Callable[[int, int], None]

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def run_jobs(
    jobs: Sequence[Callable[[], Result]], executor: Executor | None, progress: Progress | None
) -> list[Result]:
    """Each job carries its own seed, so the results do not depend on who runs it, or when."""
    pool = executor or _process_pool()
    futures = [pool.submit(job) for job in jobs]
    try:
        for done, future in enumerate(as_completed(futures), start=1):
            future.result()
            if progress:
                progress(done, len(jobs))
    finally:
        for future in futures:
            future.cancel()
    return [future.result() for future in futures]


def _process_pool() -> Executor:
    # Unlike the standard pool, loky's does not rerun the caller's script in each worker, so it is
    # safe in notebooks, in Streamlit and in scripts with no main guard.
    import loky

    workers = min(loky.cpu_count(), 8)
    pool: Executor = loky.get_reusable_executor(workers, timeout=60, env=_ONE_THREAD)
    return pool
