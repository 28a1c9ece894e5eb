"""Plan a pilot, make its worklist, and check its results."""

from dataclasses import replace

import streamlit as st

from scout.charts.rule import pilot_interval
from scout.cohorts.cohort import CohortError
from scout.cohorts.reading.choices import EVERY_COLUMN, Choices
from scout.cohorts.reading.sources import open_sheets, pick_sheet
from scout.cohorts.reading.table import Table, as_cells
from scout.dashboard.answers import Answers, forget_answers
from scout.dashboard.memory import forget_results, remembered
from scout.dashboard.privacy import drop_uploaded_copies, is_classroom
from scout.dashboard.upload import Upload
from scout.dashboard.widgets import (
    download,
    escaped,
    offer_file,
    show_chart,
    show_notes,
    show_table,
)
from scout.pilots.check import check_ward_file
from scout.pilots.decisions import AUDIT, Recorded
from scout.pilots.evidence import CONFIRMED, STOP
from scout.pilots.plan import PER_WEEK, plan_pilot
from scout.pilots.ward import WardFile
from scout.pilots.worklist import make_worklist
from scout.report.rule import printable_plan
from scout.rules.rule import Rule
from scout.settings import typed_number
from scout.wording import pilot as wording

_WARD = "upload: ward file"
_MOST_SHOWN, _MOST_RESULTS = 2000, 30


def ask_file(slot: str, label: str) -> Upload | None:
    """The slot starts with "upload", so the file is forgotten whenever the cohort's file is."""

    def receive() -> None:
        if file := st.session_state.pop(f"{slot} control"):
            st.session_state[slot] = Upload(file.name, file.getvalue())
            drop_uploaded_copies()

    def forget() -> None:
        del st.session_state[slot]
        forget_answers(slot)
        forget_results()

    upload: Upload | None = st.session_state.get(slot)
    if upload is None:
        st.file_uploader(label, key=f"{slot} control", on_change=receive)
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"File: **{escaped(upload.name)}**", width="content")
        st.button("Forget this file", key=f"{slot} forget", on_click=forget)
    return upload


def _ask_audit() -> float:
    return float(Answers("rule").number(AUDIT, AUDIT.default, 5, width=360))


def show_plan(rule: Rule) -> None:
    with st.container(horizontal=True):
        per_week, audit = Answers("rule").number(PER_WEEK, 200, 50, width=220), _ask_audit()
    plan = remembered(
        "plan", (rule.fingerprint, per_week, audit), lambda: plan_pilot(rule, per_week, audit)
    )
    st.markdown("\n".join(f"1. {escaped(step)}" for step in wording.steps(rule, plan)))
    st.subheader("How long it takes", anchor=False)
    for own in plan.sides:
        show_table(wording.what_ifs(plan, own), f"pilot-length-{own.side.action}")
    st.caption(escaped(wording.what_ifs_note(rule)))
    st.subheader("When to stop", anchor=False)
    for own in plan.sides:
        show_table(wording.stopping_table(own), f"when-to-stop-{own.side.action}")
    offer_file("The plan, to print", "pilot-plan.html", lambda: printable_plan(rule, plan))


def run_pilot(rule: Rule) -> None:
    if is_classroom():
        st.info("Uploads are off in classroom mode, so a pilot can be planned but not run.")
        return
    label = "The ward's file so far: one row per patient, with or without results"
    if (upload := ask_file(_WARD, label)) is None:
        return
    answers = Answers(_WARD)
    sheets = remembered("ward sheets", upload.number, lambda: open_sheets(upload.data))
    with st.container(horizontal=True):
        sheet = None
        if len(sheets) > 1:
            likeliest = max(sheets, key=lambda name: _columns_found(rule, sheets[name]))
            sheet = answers.choice("Sheet", "sheet", list(sheets), likeliest, width=220)
        table = pick_sheet(sheets, sheet)
        audit = Recorded.of(rule, table).audit or _ask_audit()
        choices = _ask_columns(rule, table, answers)
    with st.expander("How to read this file"):
        choices = _ask_reading(table, answers, choices)
        only = answers.ask(
            st.text_input, "If each test has a row: which, as Test=Culture", "only", ""
        )
    key = rule.fingerprint, upload.number, sheet, choices
    ward = remembered("ward", key, lambda: WardFile.of(rule, table, choices))
    show_notes(ward.notes)

    st.subheader("The verdict so far", anchor=False)
    if not choices.outcome:
        st.info("Choose the column of results, once the file has one.")
    else:
        try:
            _show_verdict(rule, ward, audit, only.strip() or None)
        except CohortError as error:
            st.error(escaped(f"{error.problem} See “How to read this file”."))
    st.subheader("The worklist", anchor=False)
    worklist = remembered("worklist", (key, audit), lambda: make_worklist(rule, ward, audit))
    actions = worklist.table
    st.markdown(escaped(wording.worklist_summary(worklist)))
    st.dataframe(actions.tail(_MOST_SHOWN), hide_index=True, height=280)
    if len(actions) > _MOST_SHOWN:
        st.caption(f"The last {_MOST_SHOWN:,} are shown. The download has them all.")
    download(actions, "worklist", "Download the worklist")


def _columns_found(rule: Rule, sheet: Table | CohortError) -> int:
    if isinstance(sheet, CohortError):
        return -1
    return sum(sheet.called(field.name) is not None for field in rule.schema.fields)


def _ask_columns(rule: Rule, table: Table, answers: Answers) -> Choices:
    def ask(label: str, name: str, usual: str | None) -> str:
        options = {"": "None"} | {column: column for column in table.cells.columns}
        return str(answers.choice(label, name, options, table.called(usual) or "", width=240))

    outcome = ask(
        "Column of results", "outcome", rule.schema.result.name if rule.schema.result else None
    )
    return Choices(
        outcome, identifier=ask("Patient identifier", "identifier", rule.schema.identifier) or None
    )


def _ask_reading(table: Table, answers: Answers, choices: Choices) -> Choices:
    marks = {"": "Work it out", ".": "Point", ",": "Comma"}
    decimal = answers.choice("Decimal mark", "decimal", marks, "", width=240)
    codes = answers.ask(st.text_input, "Codes for a missing value, such as 999 -9", "missing", "")
    choices = replace(
        choices, decimal=decimal or None, missing={EVERY_COLUMN: tuple(codes.split())}
    )
    if not choices.outcome:
        return choices
    name = table.find(choices.outcome, "outcome")
    cutoff = answers.ask(st.text_input, "For a measured result: the cut-off", f"cut-off:{name}", "")
    if cutoff.strip():
        below = answers.ask(st.checkbox, "Ill below the cut-off, not at or above", "below", False)
        return replace(choices, cutoff=typed_number(cutoff, "The cut-off"), ill_below=below)
    results = (
        as_cells(table.cells[name].astype(object)).value_counts().index[:_MOST_RESULTS].tolist()
    )
    positive, negative = (
        answers.ask(
            st.multiselect, label, f"{label}:{name}", [], options=results, placeholder="Work it out"
        )
        for label in ("Results that mean ill", "Results that mean well")
    )
    return replace(choices, positive=tuple(positive), negative=tuple(negative))


def _show_verdict(rule: Rule, ward: WardFile, audit: float, only: str | None) -> None:
    check = check_ward_file(rule, ward, audit, only)
    show = {STOP: st.error, CONFIRMED: st.success}.get(check.verdict, st.info)
    findings = " ".join(wording.findings(rule, check))
    show(f"**{escaped(wording.verdict(rule, check))}** {escaped(findings)}")
    show_notes(note for note in check.notes if note not in ward.notes)
    if len(check.history) and check.audits_add_up:
        for side, history in check.histories.items():
            show_chart(pilot_interval(history, side))
        st.caption(
            "The line is the best estimate after each case, in the file's order. The band holds "
            "however often you look. The file must have none of the patients who built the rule."
        )
        download(check.history, "pilot-interval")
