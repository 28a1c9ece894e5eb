"""The Cohort page's questions about an uploaded file. Each answer becomes one of its `Choices`."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from scout.bundled import SAMPLE_FOLDER
from scout.cohorts.cohort import CohortError
from scout.cohorts.reading.choices import Choices
from scout.cohorts.reading.columns import Columns, Kind
from scout.cohorts.reading.dates import DATE_ORDERS
from scout.cohorts.reading.names import names_an_outcome
from scout.cohorts.reading.outcome import ILL_WORDS, WELL_WORDS, distinct_results, outcome_key
from scout.cohorts.reading.table import Table
from scout.dashboard.memory import remembered
from scout.dashboard.privacy import drop_uploaded_copies
from scout.dashboard.selection import select_upload
from scout.dashboard.upload import Upload, forget_earlier, forget_upload
from scout.dashboard.widgets import escaped

_ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western European",
    "mac_roman": "Western European (Mac)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Chinese (simplified)",
    "cp950": "Chinese (traditional)",
}
_SEPARATORS = {",": "Comma", ";": "Semicolon", "tab": "Tab", "|": "Vertical bar", " ": "Space"}
_KEPT: dict[str, Any] = {"persist_state": "session"}


def ask_for_file() -> None:
    # A fresh key empties the uploader once its bytes are ours.
    key = f"file:{st.session_state.setdefault('files received', 0)}"

    def receive() -> None:
        if file := st.session_state[key]:
            upload = Upload(file.name, file.getvalue())
            forget_upload()
            del st.session_state[key]
            st.session_state["upload"] = upload
            st.session_state["files received"] += 1
            select_upload()

    st.file_uploader(
        "One row per patient: CSV or text, Excel, SPSS, Stata or Parquet. It stays on this "
        "computer.",
        key=key,
        on_change=receive,
    )
    st.download_button(
        "Download a template",
        (SAMPLE_FOLDER / "template.csv").read_bytes(),
        "template.csv",
        "text/csv",
        type="tertiary",
        icon=":material/download:",
        on_click="ignore",
    )


def _optional(label: str, options: dict[str, str], key: str, unset: str, **more: Any) -> str | None:
    labels: dict[str | None, str] = {None: unset, **options}  # type: ignore[dict-item]
    choice: str | None = st.selectbox(
        label,
        list(labels),
        format_func=labels.__getitem__,
        key=key,
        placeholder=unset,
        **_KEPT,
        **more,
    )
    return choice


def ask_how_to_open(upload: Upload) -> Table:
    before, own = upload.table_key, f"upload:{upload.number}"
    try:
        with st.expander("If the table looks garbled"):
            left, right = st.columns(2)
            with left:
                upload.encoding = _optional("Alphabet", _ENCODINGS, f"{own}:encoding", "Detect it")
            with right:
                upload.separator = _optional(
                    "Separator", _SEPARATORS, f"{own}:separator", "Detect it"
                )
        with st.spinner("Reading the file…", show_time=True):
            sheets = upload.sheets()
        if len(sheets) > 1:
            sizes = [
                sheet.cells.size if isinstance(sheet, Table) else 0 for sheet in sheets.values()
            ]
            upload.sheet = st.selectbox(
                "Sheet", list(sheets), sizes.index(max(sizes)), key=f"{own}:sheet", **_KEPT
            )
        return upload.table()
    finally:
        if upload.table_key != before:
            upload.choices, upload.risk_score = Choices(), None


def columns_of(upload: Upload) -> Columns:
    choices = upload.choices
    key = upload.table_key, choices.categorical, choices.numeric, choices.missing, choices.decimal
    return remembered("columns", key, lambda: Columns(upload.table(), choices))


def _likely_outcome(columns: Columns) -> str | None:
    """Only a column that is named like a result is offered unasked."""
    usable = [name for name, kind in columns.kinds.items() if kind in (Kind.NUMBER, Kind.CATEGORY)]
    named = [name for name in usable if names_an_outcome(name)]
    few_values = [name for name in named if columns.table.cells[name].nunique() <= 12]
    return (few_values or named or [None])[-1]  # type: ignore[list-item]


def ask_outcome(upload: Upload) -> None:
    columns = columns_of(upload)
    names, likely = list(columns.kinds), _likely_outcome(columns)
    left, middle, right = st.columns(3)
    name = left.selectbox(
        "Column with the test's result",
        names,
        names.index(likely) if likely else None,
        key=upload.widget("outcome"),
        placeholder="Choose a column",
        **_KEPT,
    )
    choices = replace(upload.choices, positive=(), negative=(), cutoff=None, ill_below=False)
    choices = replace(
        choices, outcome=name or "", include=tuple(n for n in choices.include if n != name)
    )
    if name is not None:
        _, results = remembered(
            "results", (upload.key, name), lambda: distinct_results(columns, name)
        )
        key = upload.widget(f"outcome:{name}")
        if len(results) > 5 and columns.holds_numbers(name):
            cutoff = middle.number_input(
                "Cut-off", value=None, format="%g", key=f"{key}:cut", **_KEPT
            )
            sides = ["At the cut-off or above", "Below the cut-off"]
            below = right.selectbox("Ill means", sides, key=f"{key}:side", **_KEPT) == sides[1]
            choices = replace(choices, cutoff=cutoff, ill_below=below and cutoff is not None)
        else:
            ill, well = _ask_sides(results, key, middle, right)
            choices = replace(choices, positive=ill, negative=well)
    upload.choices = choices


def _ask_sides(results: list[str], key: str, left: Any, right: Any) -> tuple[tuple[str, ...], ...]:
    spellings = {outcome_key(text): text for text in sorted(results[:200], reverse=True)}
    options = sorted(spellings.values())
    ill, well = (
        [spellings[k] for k in sorted(words & set(spellings))] for words in (ILL_WORDS, WELL_WORDS)
    )
    # With 1 and 2, or with any value that is not understood, the reader must ask rather than guess.
    understood = bool(ill and well) and len(ill) + len(well) == len(options)
    more = {"placeholder": "Choose" if not (ill and well) else "The usual words", **_KEPT}
    positive = left.multiselect(
        "Means ill", options, ill if understood else [], key=f"{key}:ill", **more
    )
    more["placeholder"] = "The other value"
    negative = right.multiselect(
        "Means well", options, well if understood else [], key=f"{key}:well", **more
    )
    return tuple(positive), tuple(negative)


def ask_order_and_identity(upload: Upload) -> None:
    kinds = columns_of(upload).kinds
    sortable = {n: n for n, k in kinds.items() if k in (Kind.DATE, Kind.NUMBER, Kind.ROW_INDEX)}
    orders = dict(
        zip(DATE_ORDERS, ("Day first: 31/01/2024", "Month first: 01/31/2024"), strict=True)
    )
    marks = {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
    first, second, third, fourth = st.columns(4)
    with first:
        order_by = _optional("Arrival order", sortable, upload.widget("order"), "As in the file")
    with second:
        date_order = _optional("Dates", orders, upload.widget("dates"), "Detect")
    with third:
        decimal = _optional("Decimal mark", marks, upload.widget("decimal"), "Detect")
    with fourth:
        identifier = _optional(
            "Patient identifier", {n: n for n in kinds}, upload.widget("id"), "Detect"
        )
    first_only = st.checkbox(
        "Keep only each patient's first row", key=upload.widget("first"), **_KEPT
    )
    upload.choices = replace(
        upload.choices,
        order_by=order_by,
        date_order=date_order,
        decimal=decimal,
        identifier=identifier,
        first_row_only=first_only,
    )


def ask_head_start(upload: Upload) -> None:
    kinds, key = columns_of(upload).kinds, f"upload:earlier:{st.session_state['files received']}"
    scores = {n: n for n, k in kinds.items() if k is Kind.NUMBER and n != upload.choices.outcome}

    def receive() -> None:
        if file := st.session_state.pop(key):
            upload.earlier = Upload(file.name, file.getvalue())
            st.session_state["files received"] += 1
            drop_uploaded_copies()

    with st.expander("Start from what you already have (optional)"):
        st.caption("The risk model then has less to learn. The promise stays the same.")
        left, right = st.columns(2)
        with left:
            about = "Higher must mean more risk: points, a chance from 0 to 1, or a percentage."
            upload.risk_score = _optional(
                "An existing risk score", scores, upload.widget("score"), "None", help=about
            )
        if upload.earlier is None:
            label = "An earlier cohort: other patients, with the same columns"
            right.file_uploader(label, key=key, on_change=receive)
        else:
            right.markdown(f"Earlier cohort: **{escaped(upload.earlier.name)}**")
            right.button("Forget the earlier cohort", on_click=lambda: forget_earlier(upload))


def ask_roles(upload: Upload) -> None:
    """One row per column: whether it is a feature, its type, and its codes for a missing value."""
    columns, choices = columns_of(upload), upload.choices
    try:
        cohort = upload.load()[0]
        features, identifier = set(cohort.features.columns), cohort.identifier
    except CohortError:
        usual = {n for n, kind in columns.kinds.items() if kind in (Kind.NUMBER, Kind.CATEGORY)}
        features = (usual | set(choices.include)) - {*choices.exclude, choices.outcome}
        identifier = choices.identifier
    roles = {identifier: "identifier", choices.order_by: "arrival order", choices.outcome: "result"}
    names = list(columns.kinds)
    table = pd.DataFrame(
        {
            "Column": names,
            "Feature": [name in features for name in names],
            "Role": ["feature" if n in features else roles.get(n, "not used") for n in names],
            "Type": [kind.value for kind in columns.kinds.values()],
            "Codes for missing": ["; ".join(choices.missing.get(name, ())) for name in names],
        }
    )
    # The edits move into the choices, and a fresh editor shows what came of them.
    key = upload.widget(f"roles:{st.session_state.setdefault('role edits', 0)}")

    def apply() -> None:
        for row, edits in st.session_state[key]["edited_rows"].items():
            upload.choices = edited(upload.choices, names[int(row)], edits)
        st.session_state["role edits"] += 1

    st.data_editor(
        table,
        key=key,
        on_change=apply,
        hide_index=True,
        height="content" if len(names) <= 40 else 600,
        disabled=["Column", "Role"],
        column_config={
            "Type": st.column_config.SelectboxColumn(
                options=list(dict.fromkeys(["number", "category", *table["Type"]])),
                required=True,
                help="Double-click to read a column as a number or as a category.",
            ),
            "Codes for missing": st.column_config.TextColumn(
                help="Double-click, and type codes such as 999. Put ; between several."
            ),
        },
    )


def edited(choices: Choices, name: str, edits: dict[str, Any]) -> Choices:
    def having(names: tuple[str, ...], wanted: bool) -> tuple[str, ...]:
        return (*(other for other in names if other != name), *[name] * wanted)

    if "Feature" in edits:
        include, exclude = choices.include, choices.exclude
        wanted = bool(edits["Feature"])
        choices = replace(
            choices, include=having(include, wanted), exclude=having(exclude, not wanted)
        )
    if "Type" in edits:
        choices = replace(
            choices,
            numeric=having(choices.numeric, edits["Type"] == Kind.NUMBER),
            categorical=having(choices.categorical, edits["Type"] == Kind.CATEGORY),
        )
    if "Codes for missing" in edits:
        codes = [
            code.strip()
            for code in (edits["Codes for missing"] or "").replace(", ", ";").split(";")
        ]
        choices = replace(choices, missing={**choices.missing, name: tuple(filter(None, codes))})
    return choices
