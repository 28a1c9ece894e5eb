"""Replay a cohort under one policy."""

import argparse
from pathlib import Path

from scout.cli import output
from scout.cli.arguments import add_run, assess
from scout.measures.summary import summarise
from scout.spreadsheet import to_csv_bytes
from scout.wording import advice
from scout.wording import result as wording


def add_arguments(parser: argparse.ArgumentParser) -> None:
    output.add_json(parser)
    parser.add_argument("--decisions", metavar="OUT.csv", help="save every patient's decision")
    add_run(parser)


def main(arguments: argparse.Namespace) -> None:
    output.check_destination(arguments.decisions, arguments.file)
    assessment, origin = assess(arguments)
    run, cohort, entry = assessment.run, assessment.cohort, assessment.entry
    if arguments.decisions:
        Path(arguments.decisions).write_bytes(to_csv_bytes(run.log(cohort)))
    warnings = [*advice.shortfall(assessment), *filter(None, [advice.empty_promise(assessment)])]
    summary = summarise(run.decisions, assessment.limits, assessment.costs)
    if arguments.json:
        about = {"policy": run.policy, "settings": run.settings, "seed": run.seed}
        output.print_json(summary | about | {"notes": [*cohort.notes, *warnings]})
        return
    output.paragraphs(
        f"{entry.label}, on {origin.title}. {entry.origin}",
        *warnings,
        f"{summary['tests']:,} tests for {summary['patients']:,} patients. "
        + " ".join([wording.headline(assessment), *wording.verdicts(assessment)]),
        f"Promise: {wording.promise(assessment)}",
        f"Assumes: {entry.assumes}",
    )
    output.print_notes(cohort.notes)
    output.paragraphs(wording.NOT_A_DEVICE)
