"""What a column's name says about it."""

import re

_WHO = (
    "patient|pat|pt|subject|subj|participant|person|record|case|study|hospital|nhs|chart|"
    "medical record|respondent|child|member"
)
_PATIENT_ID = re.compile(
    rf"(?:{_WHO}) ?(?:id|identifier|no|nr|num|number|code|key|#)|id|mrn|pid|ssn|seqn|usubjid|"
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
    return "age" in _words(name).split()


def names_a_row_index(name: str) -> bool:
    return bool(_ROW_INDEX.fullmatch(_words(name)))


def names_an_outcome(name: str) -> bool:
    return bool(_OUTCOME.search(_words(name)))
