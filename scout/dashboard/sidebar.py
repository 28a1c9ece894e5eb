"""The settings that the clinical pages share."""

from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from scout.cohorts.origin import BUILT_IN
from scout.cohorts.scenarios import SCENARIOS
from scout.dashboard.glossary import GLOSSARY
from scout.dashboard.link import Link
from scout.dashboard.privacy import is_classroom
from scout.policies.costs import Costs
from scout.policies.options import ALPHA, DELTA, LOSSES, MAX_FALSE_ALARMS, MAX_MISSED, MISS_COST
from scout.policies.registry import POLICIES, PolicyEntry
from scout.settings import Choice, Setting
from scout.words import listed

UPLOAD = "upload"
_SEED = Setting("seed", 0, "Seed", GLOSSARY["Seed"], 0, 999_999_999, is_whole=True)
_WHAT_TO_LIMIT = {
    "All wrong calls": (ALPHA,),
    "Missed cases (rule-out)": (MAX_MISSED,),
    "Each kind separately": (MAX_MISSED, MAX_FALSE_ALARMS),
}
_FIRST_VALUES = {
    "max_missed": 0.1,
    "max_false_alarms": 0.02,
    "loss_missed": 1.0,
    "loss_needless": 0.1,
    "loss_found": 0.0,
}
_ASKED_ELSEWHERE = {
    s.name for s in (ALPHA, MAX_MISSED, MAX_FALSE_ALARMS, DELTA, MISS_COST, *LOSSES)
}


@dataclass(frozen=True)
class Selection:
    cohort: str
    scenario: dict[str, float]
    policy: str
    # Limits, costs and the rest. Each policy is handed those that it takes.
    settings: dict[str, Any]
    seed: int
    shuffle: bool


def _cohort_label(name: str) -> str:
    if name == UPLOAD:
        return "Your own file"
    return f"{BUILT_IN[name].label} ({'simulated' if name in SCENARIOS else 'real'})"


def select_upload() -> None:
    st.session_state[Link().key("cohort")] = UPLOAD


class Sidebar:
    def __init__(self, *, comparing: bool) -> None:
        self._link = Link()
        self._comparing = comparing
        self._settings: dict[str, Any] = {}

    def ask(self) -> Selection:
        link = self._link
        cohorts = [*BUILT_IN, *([] if is_classroom() else [UPLOAD])]
        self._opened_cohort = link.choice("cohort", cohorts, "covid")
        self._cohort = self._select(
            "cohort",
            "Cohort",
            {name: _cohort_label(name) for name in cohorts},
            "covid",
            "The patients to replay. Every outcome is known, but a policy sees only those it "
            "tests.",
        )
        labels = {name: entry.label for name, entry in POLICIES.items()}
        if self._comparing:
            entries = list(POLICIES.values())
            policy = st.session_state.get("last policy") or link.choice("policy", labels, "scout")
            link.current["policy"] = policy
        else:
            about = "The rule that decides whom to test. The main page says what each one promises."
            policy = self._select("policy", "Policy", labels, "scout", about)
            st.session_state["last policy"], entries = policy, [POLICIES[policy]]
        main, advanced = st.container(), st.expander("Advanced settings")

        with main:
            if not all(entry.minimises_cost for entry in entries):
                self._ask_limits(entries)
            if any(entry.minimises_cost for entry in entries):
                self._ask_costs(advanced)
            self._ask_own_settings(entries, advanced if self._comparing else main)
            seed = self._number(_SEED)
        with advanced:
            shuffle = self._ask_shuffle()
            scenario = self._ask_scenario()
        if link.ignored:
            st.warning(
                f"The link's {listed(link.ignored)} could not be used, so the default applies."
            )
        link.publish()
        return Selection(self._cohort, scenario, policy, self._settings, seed, shuffle)

    def _select(
        self, name: str, label: str, labels: dict[str, str], default: str, about: str
    ) -> str:
        options, key = list(labels), self._link.key(name)
        st.session_state.setdefault(key, self._link.choice(name, options, default))
        value: str = st.selectbox(
            label,
            options,
            format_func=labels.__getitem__,
            key=key,
            help=about,
            persist_state="session",
        )
        self._link.current[name] = value
        return value

    def _number(self, setting: Setting, *, per_cohort: bool = False) -> Any:
        first = _FIRST_VALUES[setting.name] if setting.default is None else setting.default
        if not per_cohort or self._cohort == self._opened_cohort:
            first = self._link.number(setting, first)
        scale, kind = 100 if setting.is_share else 1, int if setting.is_whole else float
        steps = {"size": 1000, "signal": 0.25, "slack": 0.001}
        ends = [kind(round(scale * v, 10)) for v in (setting.lowest, setting.highest, first)]
        shown = st.number_input(
            setting.label + (", %" if setting.is_share else ""),
            min_value=ends[0],
            max_value=ends[1],
            value=ends[2],
            step=kind(steps.get(setting.name, 0.05 if setting in LOSSES else 1)),
            format="%d" if setting.is_whole else "%g",
            key=self._key(setting.name, per_cohort),
            help=setting.help,
            persist_state="session",
        )
        self._link.current[setting.name] = value = kind(round(shown / scale, 12))
        return value

    def _key(self, name: str, per_cohort: bool) -> str:
        return self._link.key(f"{name}:{self._cohort}" if per_cohort else name)

    def _ask_limits(self, entries: list[PolicyEntry]) -> None:
        limits: tuple[Setting, ...] = (ALPHA,)
        # Policies with no limit of their own can be held to any. The published one has only α.
        if any(entry.takes("max_missed") or not entry.takes("alpha") for entry in entries):
            question = st.radio(
                "What must be limited?",
                list(_WHAT_TO_LIMIT),
                self._first_question(),
                key=self._key("what to limit", per_cohort=True),
                help="\n\n".join(
                    f"**{t}:** {GLOSSARY[t]}" for t in ("Missed case", "False alarm", "Rule-out")
                ),
                persist_state="session",
            )
            limits = _WHAT_TO_LIMIT[question]
        for setting in limits:
            self._settings[setting.name] = self._number(setting)
        if any(entry.takes("delta") for entry in entries):
            first = self._link.number(replace(DELTA, lowest=0.0001, highest=0.5), 0.05)
            confidence = st.number_input(
                "Confidence level, %",
                50.0,
                99.99,
                round(100 - 100 * first, 10),
                1.0,
                "%g",
                key=self._link.key("confidence"),
                help=GLOSSARY["Confidence level"],
                persist_state="session",
            )
            self._settings["delta"] = self._link.current["delta"] = round(1 - confidence / 100, 12)

    def _first_question(self) -> int:
        if self._cohort == self._opened_cohort:
            for position, name in ((2, "max_false_alarms"), (1, "max_missed"), (0, "alpha")):
                if name in self._link.opened:
                    return position
        return int(self._cohort in BUILT_IN and BUILT_IN[self._cohort].opens_on_rule_out)

    def _ask_costs(self, advanced: Any) -> None:
        with advanced:
            raw = st.checkbox(
                "Set the three losses",
                any(loss.name in self._link.opened for loss in LOSSES),
                key=self._link.key("raw losses"),
                help="The apple-tasting paper's own way to give the costs.",
                persist_state="session",
            )
            if raw:
                self._settings |= {loss.name: self._number(loss) for loss in LOSSES}
        if not raw:
            self._settings[MISS_COST.name] = self._number(MISS_COST)
            flip_point = Costs.of(self._settings).flip_point
            st.caption(f"So a test pays above a risk of {flip_point:.1%}: the flip point.")

    def _ask_own_settings(self, entries: list[PolicyEntry], place: Any) -> None:
        own = {s.name: s for e in entries for s in e.settings if s.name not in _ASKED_ELSEWHERE}
        with place:
            for name, s in own.items():
                self._settings[name] = (
                    self._select(name, s.label, dict(s.options), s.default, s.help)
                    if isinstance(s, Choice)
                    else self._number(s)
                )

    def _ask_shuffle(self) -> bool:
        source = BUILT_IN.get(self._cohort)
        first = source is not None and self._cohort not in SCENARIOS and not source.has_real_order
        if self._cohort == self._opened_cohort:
            first = self._link.choice("shuffle", ("0", "1"), str(int(first))) == "1"
        shuffle = st.checkbox(
            "Shuffle the arrival order",
            first,
            key=self._key("shuffle", per_cohort=True),
            help="Use a random order in place of the cohort's own. That hides any drift.",
            persist_state="session",
        )
        self._link.current["shuffle"] = int(shuffle)
        return shuffle

    def _ask_scenario(self) -> dict[str, float]:
        if self._cohort not in SCENARIOS:
            return {}
        size, *others = SCENARIOS[self._cohort].settings
        # One student must not be able to stall the lecturer's computer.
        size = replace(size, highest=20_000 if is_classroom() else 1_000_000)
        return {s.name: self._number(s, per_cohort=True) for s in (size, *others)}


def shuffle_upload() -> None:
    st.session_state[Link().key(f"shuffle:{UPLOAD}")] = True
