"""Print results and write files."""

import argparse
import json
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from scout.cohorts.cohort import Caution
from scout.experiments.parallel import Progress


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object instead")


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def records(table: pd.DataFrame) -> Any:
    return json.loads(table.to_json(orient="records"))


def paragraphs(*texts: str | None) -> None:
    for text in filter(None, texts):
        # A file's text must not be able to steer the terminal.
        printable = "".join(c if c.isprintable() else " " for c in text)
        print(textwrap.fill(printable, 100), end="\n\n")


def print_notes(notes: Iterable[str]) -> None:
    paragraphs(*(f"{'Caution' if isinstance(n, Caution) else 'Note'}: {n}" for n in notes))


def check_destination(path: str | None, source: str | None) -> None:
    """Refuse, before any work is done, a path that cannot be written or that holds the input."""
    if path is None:
        return
    if not Path(path).parent.is_dir():
        raise ValueError(f"There is no folder for {path}. Create it, or choose another path.")
    if source and Path(path).exists() and Path(source).exists() and Path(path).samefile(source):
        raise ValueError(f"Writing to {path} would overwrite the cohort. Choose another name.")


@contextmanager
def progress_bar(unit: str) -> Iterator[Progress]:
    from tqdm import tqdm

    with tqdm(unit=f" {unit}", leave=False, disable=None) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
