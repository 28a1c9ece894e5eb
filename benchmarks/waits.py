"""The processor time of the slow commands, beside the last release's in the same run."""

import resource
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.cohorts import Named, logistic
from benchmarks.evidence import table
from benchmarks.release import both_versions
from tests.browser import SCOUT

# One reading can be out by a fifth, so each task takes turns until it reaches one of these.
_ENOUGH_SECONDS, _MOST_TURNS = 150, 9


def measure(further: list[Named]) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as name, both_versions() as versions:
        folder = Path(name)
        out, sample = ["--out", str(folder / "report.html")], ["--sample", "nhanes-diabetes"]
        tasks = {
            "one run of nhanes-diabetes": ["run", *sample],
            "its report": ["report", *sample, *out],
            "its comparison": ["compare", *sample],
        }
        for columns in (50, 200):
            cohort, path = logistic(15_000, 0, features=columns), folder / f"{columns}.csv"
            cohort.features.round(3).assign(ill=cohort.outcome).to_csv(path, index=False)
            task = f"a report on 15,000 patients and {columns} columns"
            tasks[task] = ["report", str(path), "--outcome", "ill", *out]
        rows = []
        for task, arguments in tasks.items():
            turns: list[list[float]] = []
            while sum(map(sum, turns)) < _ENOUGH_SECONDS and len(turns) < _MOST_TURNS:
                turns.append([_seconds(code, arguments) for code in versions.values()])
            now, before = map(median, zip(*turns, strict=True))
            times = dict(zip(versions, (f"{now:.1f} s", f"{before:.1f} s"), strict=True))
            rows.append({"task": task} | times | {"ratio": f"{now / before:.2f}"})
    yield "waits", table(rows)


def _seconds(code: Path, arguments: list[str]) -> float:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    subprocess.run([*SCOUT, *arguments], cwd=code, check=True, capture_output=True)
    return used() - before
