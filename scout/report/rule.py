"""A rule on paper: its card, its pilot's plan, and its section of the report."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from scout.cohorts.origin import as_flags
from scout.experiments.scenario import Scenario
from scout.measures.practice import Practice
from scout.policies.registry import SETTINGS
from scout.report.command import for_each_shell
from scout.rules.build import shareable
from scout.rules.later import try_on_later_patients
from scout.rules.plan import Plan
from scout.rules.rule import Rule
from scout.rules.study import RULE_SETTINGS, Recipe, alternatives, with_companions
from scout.screening.clinic import conditions_of
from scout.version import __version__
from scout.wording import pilot, rule_card
from scout.wording import rule as wording
from scout.wording.result import NOT_A_DEVICE


@cache
def _macros() -> Any:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    words = {"card": rule_card, "wording": wording, "pilot": pilot}
    template = environment.from_string(
        Path(__file__).with_name("rule.html.jinja").read_text(encoding="utf-8"),
        words | {"not_a_device": NOT_A_DEVICE, "version": __version__},
    )
    return template.module


def _render(part: str, *arguments: Any) -> str:
    return str(getattr(_macros(), part)(*arguments))


def card_fragment(rule: Rule) -> str:
    """The card alone, for the page to show what will be printed."""
    return _render("card_body", rule)


def printable_card(rule: Rule, warning: str | None = None) -> str:
    return _render("card_page", rule, warning)


def printable_plan(rule: Rule, plan: Plan) -> str:
    return _render("plan_page", rule, plan)


def rule_section(scenario: Scenario, recipe: Recipe, practice: Practice | None = None) -> str:
    """HTML to go inside the report."""
    return _render("section", _contents(scenario, recipe, practice))


def rule_report(scenario: Scenario, recipe: Recipe, practice: Practice | None = None) -> str:
    """That section as a file of its own, with the command that makes it again."""
    unused = {"policy", *SETTINGS} - set(RULE_SETTINGS)
    options = {name: value for name, value in scenario.options().items() if name not in unused}
    conditions = conditions_of(scenario.clinic)
    options["always_test"] = [shareable(scenario.cohort, own).as_text() for own in conditions]
    if practice:
        options |= {"practice": practice.column, "practice_cutoff": practice.cutoff}
        options["practice_below"] = practice.below
    flags = as_flags(options | recipe.options() | {"report": "rule-report.html"})
    commands = for_each_shell(["scout", "rule", "build", *scenario.origin.arguments, *flags])
    return _render("section_page", _contents(scenario, recipe, practice), scenario.origin, commands)


def _contents(scenario: Scenario, recipe: Recipe, practice: Practice | None) -> dict[str, Any]:
    found = alternatives(scenario, with_companions(recipe), practice)
    rule = found.rules[recipe]
    if not isinstance(rule, Rule):
        return {"rule": None, "problem": str(rule)}
    return {
        "rule": rule,
        "cautions": wording.cautions(rule, scenario.cohort),
        "beside": wording.side_by_side(found),
        "later": try_on_later_patients(scenario, recipe),
    }
