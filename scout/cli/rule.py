"""Certify a fixed rule, apply it to new patients, or check it in a pilot."""

import argparse
from pathlib import Path

from scout.cli import output, rule_pilot
from scout.cli.arguments import (
    add_cohort,
    add_practice,
    add_settings,
    given,
    load_cohort,
    practice_of,
)
from scout.cohorts.origin import flag_for
from scout.experiments.scenario import OPTIONS, Scenario
from scout.pilots.decisions import AUDIT
from scout.pilots.plan import PER_WEEK, plan_pilot
from scout.policies.registry import SETTINGS
from scout.rules.later import Later
from scout.rules.recipe import RULE_SETTINGS, Recipe
from scout.rules.rule import Rule, as_json
from scout.rules.study import RuleStudy, every_cutoff
from scout.wording import rule as wording
from scout.wording import rule_card
from scout.wording.result import NOT_A_DEVICE

_FILES = {
    "out": ("RULE.json", "save the rule"),
    "card": ("CARD.html", "save the card, to print"),
    "plan": ("PLAN.html", "save a plan for a pilot, to print"),
    "report": ("REPORT.html", "save the rule's section of the report"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(title="steps", metavar="STEP", required=True)
    for name, about, add, run in (
        ("build", "Certify a rule on patients whose results are known.", _add_build, _build),
        ("apply", "Make a worklist for new patients.", rule_pilot.add_apply, rule_pilot.apply),
        ("check", "Judge a rule by a pilot's results.", rule_pilot.add_check, rule_pilot.check),
    ):
        step = steps.add_parser(name, help=about, description=about, allow_abbrev=False)
        add(step)
        step.set_defaults(step=run)


def main(arguments: argparse.Namespace) -> None:
    arguments.step(arguments)


def add_recipe(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("a fixed rule").add_argument
    add("--form", choices=("card", "model"), help="a points card, or the full risk model")
    for flag, count, about in (
        ("--columns", "+", "the columns that a card or model may use"),
        ("--score", "+", "an existing score; any further ones are compared with it"),
        ("--low-is-bad", "*", "the scores in which low means more risk (default: all of them)"),
    ):
        add(flag, nargs=count, action="extend", metavar="COLUMN", help=about)


def recipes_of(arguments: argparse.Namespace) -> list[Recipe]:
    """Those that were asked for, which may be none."""
    scores, low = arguments.score or [], arguments.low_is_bad
    if low is not None and (not scores or set(low) - set(scores)):
        raise ValueError("--low-is-bad is for an existing score. Name it with --score too.")
    if scores and (arguments.form or arguments.columns):
        raise ValueError("An existing score is used as it is. Leave out --form and --columns.")
    if arguments.form or arguments.columns:
        return [
            Recipe(arguments.form or "card", columns=arguments.columns and tuple(arguments.columns))
        ]
    return [Recipe("score", name, low == [] or name in (low or ()) or None) for name in scores]


def _add_build(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    for name, (metavar, about) in _FILES.items():
        add(f"--{name}", metavar=metavar, help=about)
    output.add_json(parser)
    add_practice(parser)
    add("--shuffle", action="store_true", help="use a random order for the run of scout beside it")
    add_recipe(parser)
    add_settings(parser, "the plan", (PER_WEEK, AUDIT))
    add_cohort(parser)


def _check_flags(arguments: argparse.Namespace) -> None:
    if unused := given(arguments, [name for name in SETTINGS if name not in RULE_SETTINGS]):
        flag = flag_for(next(iter(unused)))
        raise ValueError(f"A rule limits missed cases, with --max-missed. Leave out {flag}.")
    if arguments.plan and arguments.per_week is None:
        raise ValueError("A plan needs the patients a week. Give them with --per-week.")
    if given(arguments, (PER_WEEK.name, AUDIT.name)) and not arguments.plan:
        raise ValueError("--per-week and --audit are for a plan. Name its file with --plan.")
    if arguments.audit is not None:
        AUDIT.checked(arguments.audit)
    paths = list(given(arguments, _FILES).values())
    if len({Path(path).expanduser().resolve() for path in paths}) < len(paths):
        raise ValueError("Two of the files to be saved have the same name. Give each its own.")
    for path in paths:
        output.check_destination(path, arguments.file, arguments.earlier)


def _build(arguments: argparse.Namespace) -> None:
    from scout.report import rule as paper  # jinja is slow to import

    _check_flags(arguments)
    practice = practice_of(arguments)
    recipe, *others = recipes_of(arguments) or [Recipe()]
    options = given(arguments, (*(set(OPTIONS) - {"policy"}), "seed", "shuffle"))
    scenario = Scenario.from_options(*load_cohort(arguments), options)
    study = RuleStudy(scenario, recipe)
    rule, later = study.rule, study.later
    with output.progress_bar("rules") as progress:
        found = study.beside(others, practice, progress)
    on_later, warning = wording.on_later_patients(later), wording.later_warning(later)

    files = {arguments.out: as_json(rule)}
    if arguments.card:
        files[arguments.card] = paper.printable_card(rule, warning).encode()
    if arguments.plan:
        plan = plan_pilot(rule, arguments.per_week, arguments.audit or 1.0)
        files[arguments.plan] = paper.printable_plan(rule, plan).encode()
    if arguments.report:
        files[arguments.report] = paper.rule_report(study, practice).encode()
    output.save_together({path: content for path, content in files.items() if path})

    cautions = wording.cautions(rule)
    if arguments.json:
        notes = [*scenario.cohort.notes, *cautions, on_later]
        failed = bool(later.failures) if isinstance(later, Later) else None
        output.print_json(_summary(rule) | {"failed_on_later_patients": failed, "notes": notes})
        return
    output.paragraphs(
        f"Rule {rule.fingerprint}.", warning, wording.quote(rule), wording.basis(rule), *cautions
    )
    _print_card(rule)
    for own in found.rules.values():
        if isinstance(own, Rule) and own.form == "score":
            output.paragraphs(f"Every cut-off of {rule_card.title(own)}:")
            output.print_table(wording.cutoff_table(own, every_cutoff(own, scenario.cohort)))
    for name, tested, missed, assumes in wording.side_by_side(found).itertuples(index=False):
        output.paragraphs(f"{name}. Tested: {tested}. Missed: {missed}. Assumes: {assumes}")
    output.paragraphs(
        wording.SIDE_BY_SIDE_NOTE, wording.ONE_RULE_ONLY, None if warning else on_later
    )
    if isinstance(later, Later):
        output.print_table(wording.period_table(later))
        output.paragraphs(wording.scout_instead(later))
    output.print_notes(scenario.cohort.notes)
    output.paragraphs(NOT_A_DEVICE)


def _summary(rule: Rule) -> dict[str, object]:
    return {
        "fingerprint": rule.fingerprint,
        "form": rule.form,
        "max_missed": rule.max_missed,
        "delta": rule.delta,
        "columns": [item.column for item in rule.items],
        "decisions": rule_card.decisions(rule),
        "tested": rule.estimate.tested,
        "tested_interval": rule.estimate.tested_interval,
        "sentence": wording.quote(rule),
    }


def _print_card(rule: Rule) -> None:
    texts = [f"Always test if {condition}." for condition in rule_card.always_test(rule)]
    for line in rule_card.lines(rule):
        answers = [*line.answers, ("not recorded", line.missing)]
        name = line.column + (f", valid from {line.allowed}" if line.allowed else "")
        texts.append(f"{name}: {'; '.join(f'{label} = {points}' for label, points in answers)}.")
    valid = [f"Valid values of {values}." for values in rule_card.other_columns(rule)]
    output.paragraphs(
        *texts, *rule_card.decisions(rule), " ".join([*valid, rule_card.safeguard(rule)])
    )
