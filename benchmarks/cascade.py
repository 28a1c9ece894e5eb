"""The cascade against random escalation, on the bundled traces."""

from collections.abc import Iterator
from functools import partial

from benchmarks.cohorts import SEEDS, Named
from benchmarks.evidence import table
from benchmarks.runs import over_seeds
from scout.cascade import load_trace, replay_trace
from scout.cascade.replaying import SAMPLE_TRACES


def measure(further: list[Named]) -> Iterator[tuple[str, str]]:
    yield "cascade", table(_row(name, p) for name in SAMPLE_TRACES for p in ("logcbpside", "logcb"))


def _shuffled(name: str, policy: str, seed: int) -> dict[str, float]:
    return replay_trace(load_trace(name), policy, seed=seed, shuffle=True)


def _row(name: str, policy: str) -> dict[str, str]:
    runs = over_seeds(partial(_shuffled, name, policy), SEEDS)
    gain, mean = 100 * (runs["accuracy"] - runs["random_accuracy"]), runs.mean()
    return {
        "questions": f"{SAMPLE_TRACES[name]}, {mean['questions']:,.0f}",
        "small": f"{mean['small_accuracy']:.1%}",
        "large": f"{mean['large_accuracy']:.1%}",
        "policy": f"`{policy}`",
        "escalated": f"{mean['escalated']:.0%}",
        "accuracy": f"{mean['accuracy']:.1%}",
        "at random": f"{mean['random_accuracy']:.1%}",
        "gain in points (range)": f"{gain.mean():+.1f} ({gain.min():+.1f} to {gain.max():+.1f})",
    }
