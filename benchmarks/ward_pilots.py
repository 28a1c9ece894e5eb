"""Whole pilots from ward files, with slow results, amended rows and a look every week."""

from collections.abc import Iterator
from functools import partial

from benchmarks.cohorts import Named
from benchmarks.evidence import table
from benchmarks.runs import over_seeds
from tests.wards import crp_rule, weekly_verdicts

_PILOTS, _WEEKS = 60, 26
_SLOW = {None: "none", "missed": "of missed cases", "found": "of found cases"}


def _pilot(missed: float, slow: str | None, seed: int) -> dict[str, object]:
    verdict, week = weekly_verdicts(crp_rule(), missed, seed, slow, _WEEKS)
    return {"verdict": verdict, "week": week}


def measure(further: list[Named]) -> Iterator[tuple[str, str]]:
    rows = []
    for missed, slow in (
        (0.055, "missed"), (0.045, "found"), (0.02, None), (0.02, "missed"), (0.1, None),
        (0.1, "missed"),
    ):  # fmt: skip
        pilots = over_seeds(partial(_pilot, missed, slow), range(_PILOTS))
        wrong = (pilots["verdict"] == ("confirmed" if missed > 0.05 else "stop")).sum()
        week = pilots["week"].median()
        rows.append(
            {"really missed": f"{missed:.1%}", "slow results": _SLOW[slow]}
            | {"wrong verdicts": f"{wrong} of {_PILOTS}"}
            | {"median weeks to a verdict": f"{week:g}" if week <= _WEEKS else f"over {_WEEKS}"}
        )
    yield "pilots: from ward files", table(rows)
