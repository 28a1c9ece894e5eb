"""What a column's name says about it."""

import re

_WHO = (
    "patient|pat|pt|subject|subj|participant|person|record|case|study|hospital|nhs|chart|"
    "medical record|respondent|child|member|hosp|client|reg|registration|file|folder|mr|ur|"
    "ipd?|opd?|chi|nhi|emr|ehr|medicare|health card"
)
_PATIENT_ID = re.compile(
    rf"(?:{_WHO}) ?(?:id|identifier|no|nr|num|number|code|key|#)|id|mrn|pid|ssn|seqn|usubjid|"
    r"uhid|urn|crn|nhi|hn|nric|pesel|"
    rf"subjid|eid|uid|uuid|patient|subject|participant|identifier|id (?:{_WHO}|no|number)"
)
_OTHER_ID = re.compile(
    r".*\b(?:id|uuid|guid|mrn|barcode)|(?:accession|sample|specimen|order|visit|encounter|serial|"
    r"lab|admission) (?:no|nr|num|number|#)|accession"
)
_PERSONAL = re.compile(
    rf"(?:(?:{_WHO}|first|last|full|given|family|middle|sur|fore) ?)?name|initials|nom|prénom|"
    r"vorname|nachname|nombre|apellidos?|.*\b(?:e ?mail|phone|telephone|address|post ?code|"
    r"postal code|zip|zip ?code)(?: number| no)?"
)
_FREE_TEXT = re.compile(r".*\b(?:notes?|comments?|remarks?|free text)")
_DATE = re.compile(r".*\b(?:date|dob|datetime|timestamp|datum|fecha)\b.*")
_ROW_INDEX = re.compile(r"unnamed:? (?:0|column \d+)|index|level 0|rownames?|row|x|v1|1|#|no|n|nr")
_OUTCOME = re.compile(r"\b(outcome|results?|diagnosis|pcr|biopsy|positive|disease|label|target)\b")
_AFTER_THE_TEST = re.compile(
    r"^(?:test )?results?$|\b(?:outcome|diagnos[ie][sd]|dx|pcr|biopsy|histology|pathology|culture|"
    r"confirmed|final|treat(?:ed|ments?)|therapy|antibiotics?|antivirals?|prescribed|surgery|"
    r"operat(?:ed|ion)|management|discharged?|died|death|length of stay)\b"
)
_BEFORE_THE_TEST = re.compile(r"\b(?:history|hx|previous|prior|past|family|recent|ever|contact)\b")
_SAY_NOTHING = frozenset(
    {"result", "results", "test", "status", "positive", "more", "less", "than", "with", "the"}
    | {"and", "has", "for", "level", "score", "disease", "blood", "patient", "type"}
)
_CHECKBOX = re.compile(r".+___\w+|.+\(choice=.*\)")
_EVENT = re.compile(r"redcap event name|event name|redcap repeat instrument|repeat instrument")
_BOOKKEEPING = re.compile(r"(?:redcap )?repeat instance|duration \(in seconds\)")


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.split(r"[\s_.\-]+", spaced)).strip().casefold()


def names_the_patient(name: str) -> bool:
    return bool(_PATIENT_ID.fullmatch(_words(name)))


def names_an_identifier(name: str) -> bool:
    return bool(_OTHER_ID.fullmatch(_words(name)))


def names_personal_details(name: str) -> bool:
    return bool(_PERSONAL.fullmatch(_words(name)))


def names_free_text(name: str) -> bool:
    return bool(_FREE_TEXT.fullmatch(_words(name)))


def names_a_date(name: str) -> bool:
    return bool(_DATE.fullmatch(_words(name)))


def names_a_day(name: str) -> bool:
    return names_a_date(name) or "day" in _words(name).split()


def names_an_age(name: str) -> bool:
    return bool(re.search(r"\b(?:age|âge|alter|edad|idade|età|leeftijd|wiek)\b", _words(name)))


def unit_of_time(name: str) -> str | None:
    """The unit in which a column of this name counts time, if the name says."""
    if named := re.search(r"\b(year|month|week|day|hour)s?\b", _words(name)):
        return f"{named[1]}s"
    return "weeks" if "gestation" in _words(name) else "years" if names_an_age(name) else None


def possible_range(name: str) -> tuple[float, float] | None:
    if names_an_age(name) and unit_of_time(name) == "years":
        return 0, 120
    return (0, 100) if re.search(r"\b(?:s[pa] ?o[2₂]|sats|saturation)\b", _words(name)) else None


def names_a_birth(name: str) -> bool:
    return bool(re.search(r"\bdob\b|birth|\bborn\b", _words(name)))


def names_pcr_cycles(name: str) -> bool:
    return bool(re.search(r"\b(?:ct|cq|cycles?)\b", _words(name)))


def has_another_meaning(name: str) -> bool:
    """Whether a name for the patient is also used for something about them."""
    return _words(name) in ("patient", "subject", "participant", "pid", "hn", "urn")


def names_a_checkbox(name: str) -> bool:
    return bool(_CHECKBOX.fullmatch(name))


def names_a_form_status(name: str) -> bool:
    return name.endswith("_complete") or name.startswith("Complete?")


def names_an_event(name: str) -> bool:
    return bool(_EVENT.fullmatch(_words(name)))


def names_bookkeeping(name: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(_words(name)))


def may_follow_the_test(name: str, outcome: str) -> bool:
    """Whether it is named like a result, a treatment, or the outcome itself."""
    own, outcomes = (set(re.findall(r"[^\W\d]\w{2,}", _words(n))) for n in (name, outcome))
    is_alike = _AFTER_THE_TEST.search(_words(name)) or (own & outcomes) - _SAY_NOTHING
    return bool(is_alike) and not _BEFORE_THE_TEST.search(_words(name))


def names_a_row_index(name: str) -> bool:
    return bool(_ROW_INDEX.fullmatch(_words(name)))


def names_an_outcome(name: str) -> bool:
    return bool(_OUTCOME.search(_words(name)))
