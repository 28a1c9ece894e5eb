"""Open a saved rule. The file is only ever read as data, and every part of it is checked."""

import json
import math
from dataclasses import fields, is_dataclass
from itertools import pairwise
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import pandas as pd

from scout.cohorts.reading.sources import Source, read_bytes
from scout.policies.options import DELTA, MAX_MISSED
from scout.rules.checks import FORMS
from scout.rules.items import KINDS, Bands, Categories, Curve, ExistingScore
from scout.rules.rule import FORMAT, FORMAT_VERSION, Rule, screen
from scout.screening.conditions import Condition


def read_rule(source: Source) -> Rule:
    """Open a rule that `Rule.save` wrote, from a path or an open file.

    Raises:
        ValueError: It is not a rule file, is damaged, or comes from a later release.
    """
    data = read_bytes(source)
    try:
        content = json.loads(data)
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise ValueError(
            "This is not a rule file, or only part of one. Choose the .json file that the Rule "
            "page or `scout rule build` saved."
        )
    if (version := content.pop("format_version", None)) != FORMAT_VERSION:
        raise ValueError(
            f"This rule file has format {version!r:.20}, and this release reads format "
            f"{FORMAT_VERSION}. Update SCOUT, or build the rule again."
        )
    try:
        rule: Rule = _as(Rule, content)
        _check(rule)
    except (ValueError, TypeError, KeyError, OverflowError):
        raise ValueError(
            "This rule file is damaged, or was edited. Save it again from the Rule page, or with "
            "`scout rule build`."
        ) from None
    return rule


def _as(kind: Any, value: Any) -> Any:
    """JSON's value as the type that the rule's classes declare."""
    if isinstance(kind, UnionType):
        for option in get_args(kind):
            try:
                return _as(option, value)
            except TypeError:
                continue
    elif kind is Condition:
        return Condition.checked(_as(tuple[str, ...], value))
    elif get_origin(kind) is tuple and isinstance(value, list):
        return tuple(_as(get_args(kind)[0], part) for part in value)
    elif isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        names, hints = [field.name for field in fields(kind)], get_type_hints(kind)
        if set(value) - {"kind"} == set(names) and KINDS.get(value.get("kind", ""), kind) is kind:
            return kind(*(_as(hints[name], value[name]) for name in names))
    elif kind is float and type(value) in (int, float):
        if math.isfinite(value):
            return value
    elif type(value) is kind:
        return value
    raise TypeError(kind)


def _check(rule: Rule) -> None:
    MAX_MISSED.checked(rule.max_missed)
    DELTA.checked(rule.delta)
    counts = rule.estimate
    is_sound = [
        rule.form in FORMS,
        any(cutoff.value is not None for cutoff in rule.cutoffs),
        all(0 <= c.set_aside <= c.cases and (c.value is None or c.cases) for c in rule.cutoffs),
        0 <= counts.missed <= counts.unseen_cases <= counts.cases <= counts.patients,
        0 <= counts.well_tested <= counts.unseen_well,
        counts.unseen_cases > 0,
        (rule.form == "score") == ([type(item) for item in rule.items] == [ExistingScore]),
        rule.form != "card" or all(isinstance(item, Bands | Categories) for item in rule.items),
        _rises(rule.bands),
    ]
    for item in rule.items:
        if isinstance(item, Bands):
            is_sound.append(_rises(item.edges) and len(item.points) == len(item.edges) + 1)
        elif isinstance(item, Curve):
            is_sound.append(_rises(item.knots))
    if not all(is_sound):
        raise ValueError
    # A trial shows whether its parts fit together.
    screen(rule, pd.DataFrame(index=[0]))


def _rises(numbers: tuple[float, ...]) -> bool:
    return all(low < high for low, high in pairwise(numbers))
