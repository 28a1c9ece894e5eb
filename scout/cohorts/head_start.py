"""Start from what a clinic already has: an earlier cohort, or an existing risk score."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pandas as pd
from pandas.api.types import is_numeric_dtype

from scout.cohorts.cohort import Caution, Cohort, CohortError
from scout.cohorts.terms import category_counts, certainty_of
from scout.words import count_of, quoted, quoted_list


def head_start(
    cohort: Cohort, *, earlier: Cohort | None = None, risk_score: str | None = None
) -> Cohort:
    """Return the cohort with something for its risk model to start from.

    Only the model starts ahead. The ledger starts empty, so `scout`'s guarantee is unchanged, even
    if the earlier patients are unlike these or the score is wrong.

    Args:
        cohort: The patients to replay.
        earlier: Other patients, whose results are all known, with the same features.
        risk_score: A column with an existing score, higher for the ill. It becomes a feature.
    """
    if risk_score is not None:
        cohort = _with_score(cohort, risk_score)
    return cohort if earlier is None else _with_earlier(cohort, earlier)


@contextmanager
def about_the_earlier_file() -> Iterator[None]:
    """Say which of two files an error is about."""
    try:
        yield
    except CohortError as error:
        raise CohortError(f"In the earlier cohort: {error.problem}", "earlier") from None


def _with_score(cohort: Cohort, name: str) -> Cohort:
    column = cohort.column(name)
    certainty = certainty_of(name, column)
    reading = {
        None: "as points, with more points for a higher risk",
        1.0: "as a chance from 0 to 1",
        100.0: "as a chance in percent",
    }[certainty]
    note = (
        f"The risk model starts from the score {quoted(name)}, read {reading}, and corrects it as "
        "results come in. If that score was fitted on these same patients, the saving is flattered."
    )
    features = cohort.features.copy(deep=False)
    features[name] = column
    return replace(
        cohort,
        features=features,
        extra=cohort.extra.drop(columns=name, errors="ignore"),
        notes=[*cohort.notes, note],
        risk_score=name,
    )


def _with_earlier(cohort: Cohort, earlier: Cohort) -> Cohort:
    earlier_features = matched(earlier, cohort.features).features
    notes = [
        f"The risk model starts from {count_of(len(earlier), 'earlier patient')}, who count "
        "towards no result. The oracle and the policies marked “as published” do not use them.",
        *(Caution(f"In the earlier cohort: {n}") for n in earlier.notes if isinstance(n, Caution)),
    ]
    if len(earlier) == len(cohort) and (
        _fingerprint(earlier_features, earlier) == _fingerprint(cohort.features, cohort)
    ):
        raise CohortError(
            "The earlier cohort is this same cohort, so the policy would know the results that it "
            "is meant to guess. Choose a file of other patients.",
            "earlier",
        )
    if shared := _shared_patients(cohort, earlier):
        notes.append(
            Caution(
                f"{count_of(shared, 'identifier')} of this cohort can be found in the earlier one. "
                "If they are the same tests, the model has seen their results, and the saving is "
                "flattered."
            )
        )
    return replace(cohort, earlier=earlier, notes=[*cohort.notes, *notes])


def _fingerprint(features: pd.DataFrame, cohort: Cohort) -> int:
    """The same for the same patients, in any order."""
    rows = features.astype(str).set_axis(pd.Index(cohort.outcome.to_numpy()))
    return int(pd.util.hash_pandas_object(rows).sum())


def _shared_patients(cohort: Cohort, earlier: Cohort) -> int:
    if cohort.identifier is None or earlier.identifier is None:
        return 0
    now, before = (set(c.column(str(c.identifier)).dropna().astype(str)) for c in (cohort, earlier))
    return len(now & before)


def matched(earlier: Cohort, reference: pd.DataFrame) -> Cohort:
    """The earlier patients, with just the reference's features, each of the same kind."""
    if not isinstance(earlier, Cohort):
        raise TypeError("earlier must be a Cohort. Make one with read_cohort.")
    known = {*earlier.features, *earlier.extra}
    if absent := [name for name in reference if name not in known]:
        raise CohortError(
            f"The earlier cohort lacks {quoted_list(absent)}. It needs every feature, under the "
            "same name. Add the columns there, or leave them out here.",
            "earlier",
        )
    columns = {}
    for name, now in reference.items():
        before = earlier.column(name)  # type: ignore[arg-type]
        if before.isna().all():
            before = pd.Series(float("nan"), before.index)
        elif is_numeric_dtype(now) != is_numeric_dtype(before):
            raise CohortError(
                f"{quoted(name)} holds numbers in one cohort and categories in the other. Record "
                "it the same way in both, or leave it out.",
                "earlier",
            )
        elif not is_numeric_dtype(now):
            before = _in_the_same_categories(str(name), before, now)
        columns[name] = before
    return Cohort(pd.DataFrame(columns), earlier.outcome)


def _in_the_same_categories(name: str, before: pd.Series, now: pd.Series) -> pd.Series:
    spellings = {level.casefold(): level for level in category_counts(now)}
    renamed = before.astype(object).map(
        lambda level: spellings.get(str(level).casefold()), na_action="ignore"
    )
    # A few values that no longer occur can count as gaps. Most of them mean another coding.
    if renamed.count() < before.count() / 2:
        raise CohortError(
            f"{quoted(name)} has the values {quoted_list(category_counts(before))} in the earlier "
            f"cohort, but {quoted_list(category_counts(now))} here. Use the same words in both.",
            "earlier",
        )
    return renamed
