"""Show a rule: its card, a patient to try it on, and what it is set beside."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from scout.charts import rule as charts
from scout.cohorts.schema.fields import Field, NumberField
from scout.dashboard import session
from scout.dashboard.answers import Answers
from scout.dashboard.memory import remembered
from scout.dashboard.practice_form import ask_practice
from scout.dashboard.rule_form import chosen_recipes
from scout.dashboard.widgets import download, escaped, progress_bar, show_chart, show_table
from scout.experiments.scenario import Scenario
from scout.report import rule as paper
from scout.rules.certificate import TooFewCasesError
from scout.rules.later import Later
from scout.rules.recipe import Recipe
from scout.rules.rule import Rule, as_json
from scout.rules.scoring import screen
from scout.rules.study import RuleStudy, every_cutoff
from scout.settings import typed_number
from scout.wording import rule as wording
from scout.wording import rule_card
from scout.words import quoted


def offer_file(label: str, name: str, content: Callable[[], str | bytes]) -> None:
    st.download_button(
        label,
        content,
        name,
        "application/json" if name.endswith(".json") else "text/html",
        on_click="ignore",
        icon=":material/download:",
    )


def show_card(rule: Rule, warning: str | None) -> None:
    with st.container(width=820):
        st.html(paper.card_fragment(rule))
    st.caption(f"Rule {rule.fingerprint}. For study only: it is not a medical device.")
    with st.container(horizontal=True):
        offer_file("The card, to print", "card.html", lambda: paper.printable_card(rule, warning))
        offer_file("The rule file, for the pilot", "rule.json", lambda: as_json(rule))


def show_cutoffs(scenario: Scenario, recipes: list[Recipe]) -> None:
    """Every cut-off of each existing score."""

    def tables() -> dict[str, tuple[Rule, pd.DataFrame]]:
        rules = {str(recipe.score): recipe.build(scenario) for recipe in recipes}
        return {name: (rule, every_cutoff(rule, scenario.cohort)) for name, rule in rules.items()}

    scores = remembered("cut-offs", (session.run_key(), recipes), tables)
    rule = next(iter(scores.values()))[0]
    st.subheader("Every cut-off", anchor=False)
    marks = (
        "Each group has its own certified cut-off, so none is marked."
        if rule.limit_by
        else ("The large marker is the certified cut-off, which leaves room for chance.")
    )
    st.caption(f"{marks} A score with many values is shown at round ones.")
    curves = {name: cutoffs for name, (_, cutoffs) in scores.items()}
    show_chart(charts.cutoff_curves(curves, rule.max_missed))
    for number, (name, (own, cutoffs)) in enumerate(scores.items(), start=1):
        st.markdown(f"**{escaped(name)}**")
        show_table(wording.cutoff_table(own, cutoffs), f"cut-offs-{number}")


def show_side_by_side(study: RuleStudy) -> None:
    cohort = study.scenario.cohort
    practice, scores = ask_practice(cohort), chosen_recipes(cohort, "score")
    with progress_bar("Trying each way") as progress:
        found = study.beside(scores, practice, progress)
    show_table(wording.side_by_side(found), "side-by-side")
    if not scores:
        st.caption("A score joins the table once you have chosen it under “Existing score”.")
    st.caption(escaped(f"{wording.SIDE_BY_SIDE_NOTE} {wording.ONE_RULE_ONLY}"))
    offer_file(
        "A report on this rule",
        "rule-report.html",
        lambda: paper.rule_report(study, practice),
    )
    st.caption("The full report, on the Report page, can include it as a section.")


def show_later(later: Later | TooFewCasesError | None) -> None:
    if not wording.later_warning(later):
        st.markdown(escaped(wording.on_later_patients(later)))
    if later is None:
        st.caption("If a column holds the days, choose it under “The clinic” in the sidebar.")
    if not isinstance(later, Later):
        return
    show_chart(charts.missed_by_period(later))
    show_table(wording.period_table(later), "later-patients")
    if (score := later.cohort.risk_score) and later.scout:
        st.markdown(
            "To study SCOUT from this score, upload these patients on the Cohort page, and choose "
            f"{escaped(quoted(score))} as the existing risk score."
        )
        cohort = later.cohort
        table = pd.concat([*map(cohort.column, cohort.columns), cohort.outcome], axis=1)
        download(table, "later-patients-scored", "Download the later patients, with the score")


def _ask_value(answers: Answers, field: Field) -> str | float | None:
    label, blank = escaped(field.name), "Not recorded"
    if isinstance(field, NumberField) and not field.is_yes_or_no:
        about = f"Valid from {rule_card.allowed(field)}."
        text = answers.ask(st.text_input, label, field.name, "", placeholder=blank, help=about)
        return typed_number(text, quoted(field.name)) if text.strip() else None
    options = {0: "0 (no)", 1: "1 (yes)"} if isinstance(field, NumberField) else field.categories
    value: str | None = answers.choice(
        label, f"{field.name}: {options}", options, placeholder=blank
    )
    return value


def try_a_patient(rule: Rule) -> None:
    # The scope makes these values be forgotten with an upload.
    answers, (left, right) = Answers("upload: a patient"), st.columns([3, 2], gap="large")
    patient, slips = {}, []
    with left, st.container(horizontal=True):
        for field in rule.schema.fields:
            with st.container(width=210):
                try:
                    patient[field.name] = _ask_value(answers, field)
                except ValueError as error:
                    slips.append(str(error))
    with right:
        if slips:
            st.error(escaped(" ".join(slips)))
            return
        if patient and all(value is None for value in patient.values()):
            st.info("Enter a patient's values. Anything left empty counts as not recorded.")
            return
        one = screen(rule, pd.DataFrame([patient]))
        decision = "The rule says: test." if one.test[0] else "The rule says: skip the test."
        (st.warning if one.test[0] else st.info)(
            f"**{decision}** {escaped(rule_card.why(rule, one))}"
        )
        for problem in one.read.problems:
            st.caption(escaped(problem))
        if rule.form != "score" and rule.items:
            show_table(rule_card.points_table(rule, one), "points")
