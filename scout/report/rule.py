"""A rule on paper: its card, its pilot's plan, and its section of the report."""

from typing import Any

from scout.measures.practice import Practice
from scout.pilots.plan import PilotPlan
from scout.policies.registry import SETTINGS
from scout.report.redaction import shareable_title
from scout.report.reproduce import reproduction
from scout.report.templates import template
from scout.rules.recipe import RULE_SETTINGS
from scout.rules.rule import Rule
from scout.rules.study import RuleStudy
from scout.wording import pilot, rule_card
from scout.wording import rule as wording


def _render(part: str, *arguments: Any) -> str:
    macros = template("rule", card=rule_card, wording=wording, pilot=pilot).module
    return str(getattr(macros, part)(*arguments))


def card_fragment(rule: Rule) -> str:
    """The card alone, for the page to show what will be printed."""
    return _render("card_body", rule)


def printable_card(rule: Rule, warning: str | None = None) -> str:
    return _render("card_page", rule, warning)


def printable_plan(rule: Rule, plan: PilotPlan) -> str:
    return _render("plan_page", rule, plan)


def rule_section(study: RuleStudy) -> str:
    """HTML to go inside the report."""
    return _render("section", _contents(study, None))


def rule_report(study: RuleStudy, practice: Practice | None = None) -> str:
    """That section as a file of its own, with the command that makes it again."""
    scenario, unused = study.scenario, {"policy", *SETTINGS} - set(RULE_SETTINGS)
    options = {name: value for name, value in scenario.options().items() if name not in unused}
    if practice:
        options |= {"practice": practice.column, "practice_cutoff": practice.cutoff}
        options["practice_below"] = practice.below
    options |= study.recipe.options() | {"report": "rule-report.html"}
    again, origin = reproduction(["scout", "rule", "build"], scenario, options), scenario.origin
    contents = _contents(study, practice)
    return _render("section_page", contents, shareable_title(origin), origin, again)


def _contents(study: RuleStudy, practice: Practice | None) -> dict[str, Any]:
    if not isinstance(rule := study.built(study.recipe), Rule):
        return {"rule": None, "problem": str(rule)}
    beside = wording.side_by_side(study.beside(practice=practice))
    return {"rule": rule, "beside": beside, "later": study.later}
