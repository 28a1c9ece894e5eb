"""The steps of `scout rule` that take a saved rule and a ward's file."""

import argparse
from dataclasses import replace

from scout.cli import output
from scout.cli.arguments import add_reading, add_settings, reading_of
from scout.cohorts.reading.choices import Choices
from scout.cohorts.reading.sources import open_sheets, pick_sheet
from scout.rules.pilot import check_ward_file
from scout.rules.rule import Rule
from scout.rules.stored import read_rule
from scout.rules.ward import AUDIT, WardFile, worklist
from scout.spreadsheet import to_csv_bytes
from scout.wording import pilot as wording
from scout.wording.result import NOT_A_DEVICE

_OPENING = ("sheet", "separator", "encoding")
_PATIENTS = ("identifier", "missing", "decimal", *_OPENING)
_RESULTS = ("outcome", "positive", "negative", "cutoff", "ill_below")


def _add_shared(parser: argparse.ArgumentParser, reading: tuple[str, ...]) -> None:
    parser.add_argument("rule", metavar="RULE.json", help="from `scout rule build` or the page")
    parser.add_argument("file", metavar="FILE", help="a table with a row per patient")
    add_settings(parser, "the pilot", [AUDIT])
    add_reading(parser, reading)


def add_apply(parser: argparse.ArgumentParser) -> None:
    _add_shared(parser, _PATIENTS)
    parser.add_argument("--out", required=True, metavar="WORKLIST.csv", help="where to save it")
    parser.add_argument("--seed", type=int, help="seeds the audits (default: the rule's own seed)")


def add_check(parser: argparse.ArgumentParser) -> None:
    _add_shared(parser, (*_RESULTS, *_PATIENTS))
    parser.add_argument("--out", metavar="OUT.csv", help="save the interval after each case")
    output.add_json(parser)


def audit_of(arguments: argparse.Namespace) -> float:
    return float(AUDIT.checked(AUDIT.default if arguments.audit is None else arguments.audit))


def _open(arguments: argparse.Namespace, names: tuple[str, ...]) -> tuple[Rule, WardFile, Choices]:
    output.check_destination(arguments.out, arguments.rule, arguments.file)
    rule, reading = read_rule(arguments.rule), reading_of(arguments, names)
    sheet, separator, encoding = (reading.pop(name, None) for name in _OPENING)
    sheets = open_sheets(arguments.file, encoding=encoding, separator=separator)
    table = pick_sheet(sheets, sheet, next((field.name for field in rule.fields), None))
    choices = Choices(**reading)
    return rule, WardFile.of(rule, table, choices), choices


def apply(arguments: argparse.Namespace) -> None:
    rule, ward, _ = _open(arguments, _PATIENTS)
    seed = rule.seed if arguments.seed is None else arguments.seed
    actions = worklist(rule, ward, audit_of(arguments), seed)
    output.save(arguments.out, to_csv_bytes(actions))
    output.paragraphs(wording.worklist_summary(actions, ward), f"Saved {arguments.out}.")
    output.print_notes(ward.notes)
    output.paragraphs(NOT_A_DEVICE)


def check(arguments: argparse.Namespace) -> None:
    rule, ward, choices = _open(arguments, (*_RESULTS, *_PATIENTS))
    if not (outcome := choices.outcome or rule.outcome):
        raise ValueError("Say which column holds the test's result, with --outcome COLUMN.")
    checked = check_ward_file(rule, ward, replace(choices, outcome=outcome), audit_of(arguments))
    if arguments.out:
        output.save(arguments.out, to_csv_bytes(checked.history))
    if arguments.json:
        groups = output.records(checked.history.groupby("group", sort=False).tail(1))
        counts = {"patients": checked.patients, "waiting": checked.waiting, "groups": groups}
        output.print_json({"verdict": checked.verdict, **counts, "notes": checked.notes})
        return
    output.paragraphs(wording.verdict(rule, checked), *wording.findings(rule, checked))
    output.print_notes(checked.notes)
    output.paragraphs(NOT_A_DEVICE)
