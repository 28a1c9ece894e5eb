"""The slow commands, against one run. Their times beside the last release's are only printed."""

import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.cohorts import Named, logistic
from benchmarks.evidence import table
from benchmarks.release import both_versions
from tests.browser import SCOUT

_TURNS = 5


def measure(further: list[Named]) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as name, both_versions() as versions:
        folder = Path(name)
        out, sample = ["--out", str(folder / "report.html")], ["--sample", "nhanes-diabetes"]
        tasks = {
            "one run of nhanes-diabetes": ["run", *sample],
            "its report": ["report", *sample, *out],
            "its comparison": ["compare", *sample],
        }
        cohort, path = logistic(15_000, 0, features=50), folder / "wide.csv"
        cohort.features.round(3).assign(ill=cohort.outcome).to_csv(path, index=False)
        wide = [str(path), "--outcome", "ill"]
        tasks["one run of 15,000 patients and 50 columns"] = ["run", *wide]
        tasks["the report on that"] = ["report", *wide, *out]
        rows, beside = [], []
        for task, arguments in tasks.items():
            turns = [
                [_seconds(code, arguments) for code in versions.values()] for _ in range(_TURNS)
            ]
            now, before = np.median(turns, axis=0)
            if arguments[0] == "run":
                one_run = now
            rows.append(
                {"task": task, "processor time": f"{now[0]:.1f} s"}
                | {"in runs": f"{now[0] / one_run[0]:.1f}"}
                | {"first figures, in runs": f"{now[1] / one_run[2]:.1f}"}
            )
            beside.append({"task": task, "against the release": f"{now[0] / before[0]:.2f}"})
    yield "waits", table(rows)
    yield "", table(beside)


def _seconds(code: Path, arguments: list[str]) -> tuple[float, float, float]:
    """Of the processor, until the first line of output, and until the end."""

    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, started = used(), time.perf_counter()
    with subprocess.Popen(
        [*SCOUT, *arguments], cwd=code, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as child:
        child.stdout.readline()
        first = time.perf_counter() - started
        child.stdout.read()
    if child.returncode:
        raise RuntimeError(f"This failed: {arguments}")
    return used() - before, first, time.perf_counter() - started
