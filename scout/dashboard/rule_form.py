"""Ask which rule to build."""

from typing import Any

import pandas as pd
import streamlit as st

from scout.cohorts.cohort import Cohort
from scout.cohorts.sharing import may_be_listed
from scout.dashboard import session
from scout.dashboard.answers import Answers
from scout.dashboard.memory import remembered
from scout.dashboard.privacy import is_classroom
from scout.dashboard.selection import WHAT_TO_LIMIT, about_the_cohort
from scout.dashboard.widgets import escaped
from scout.experiments.scenario import Scenario
from scout.policies.options import MAX_MISSED
from scout.rules.checks import usable_columns
from scout.rules.recipe import USUAL_LIMIT, Recipe
from scout.rules.study import RuleStudy
from scout.wording.rule_card import TITLES
from scout.words import exact_percent, quoted

SAVED = "saved"
_SIDES = {False: "A high score", True: "A low score"}


def ask_form() -> str:
    forms = TITLES | ({} if is_classroom() else {SAVED: "A rule that I saved"})
    form = Answers("rule").ask(
        st.radio,
        "Which kind of rule?",
        "form",
        "card",
        options=list(forms),
        format_func=forms.get,
        horizontal=True,
        help="A points card can be added up by hand. The full risk model needs a computer. An "
        "existing score, such as Alvarado or NEWS2, must be a column of the cohort.",
    )
    return str(form)


def mention_the_limit(scenario: Scenario) -> None:
    if MAX_MISSED.name in scenario.settings:
        return

    def limit_missed_cases() -> None:
        question = next(q for q, limits in WHAT_TO_LIMIT.items() if limits == (MAX_MISSED,))
        Answers().set(policy="scout", limited=question, max_missed=USUAL_LIMIT)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            "A rule limits missed cases. The sidebar sets no such limit, so this page uses "
            f"{exact_percent(USUAL_LIMIT)}.",
            width="content",
        )
        st.button("Set it in the sidebar", on_click=limit_missed_cases)


def _score_columns(cohort: Cohort) -> list[str]:
    def could_be(name: str) -> bool:
        column = cohort.column(name)
        is_number = pd.api.types.is_numeric_dtype(column) and name != cohort.ordered_by
        return is_number and may_be_listed(cohort, name) and column.nunique() > 1

    return remembered("scores", session.cohort_key(), lambda: [*filter(could_be, cohort.columns)])


def _ask_columns(label: str, name: str, options: list[str], **more: Any) -> None:
    about_the_cohort().ask(
        st.multiselect,
        label,
        name,
        [],
        shown=lambda names: [own for own in names if own in options],
        options=options,
        **more,
    )


def ask_recipes(cohort: Cohort, form: str) -> list[Recipe]:
    """The rule's recipe, and then any scores to compare with it. Empty until a score is chosen."""
    if form != "score":
        _ask_columns(
            "Columns that it may use",
            "rule columns",
            usable_columns(cohort),
            placeholder="Any of the features",
            help="Leave out whatever the ward would not have at hand before the test.",
        )
        return chosen_recipes(cohort, form)
    _ask_columns(
        "Which score?",
        "rule scores",
        _score_columns(cohort),
        placeholder="Choose a column",
        help="The first is the rule. Any others are compared with it.",
    )
    for recipe in chosen_recipes(cohort, form):
        label = escaped(f"In {quoted(recipe.score)}, what means more risk?")
        about_the_cohort().choice(label, f"low is bad:{recipe.score}", _SIDES, False, width=420)
    return chosen_recipes(cohort, form)


def chosen_recipes(cohort: Cohort, form: str) -> list[Recipe]:
    answers = about_the_cohort()
    if form == "score":
        names = [name for name in answers.get("rule scores", []) if name in _score_columns(cohort)]
        return [Recipe(form, name, answers.get(f"low is bad:{name}") or None) for name in names]
    columns = [name for name in answers.get("rule columns", []) if name in cohort.features]
    return [Recipe(form, columns=tuple(columns) or None)]


def study_of(recipe: Recipe) -> RuleStudy:
    key = session.run_key(), recipe
    return remembered("rule", key, lambda: RuleStudy(session.scenario(), recipe))


def rule_for_the_report(cohort: Cohort) -> Recipe | None:
    """The rule as it stands on the Rule page, if the user wants it in the report."""
    answers = Answers("rule")
    form = answers.get("form", "card")
    recipes = [] if form == SAVED else chosen_recipes(cohort, form)
    if not recipes:
        return None
    label = f"Include the rule from the Rule page ({TITLES[form].lower()})"
    return recipes[0] if answers.ask(st.checkbox, label, "in the report", False) else None
