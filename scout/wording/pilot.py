"""A pilot's plan, its worklist and its verdict, in words."""

import math

import pandas as pd

from scout.pilots.check import RuleCheck
from scout.pilots.decisions import ACTION, AUDITED
from scout.pilots.evidence import CONFIRMED, STOP
from scout.pilots.plan import MOST_CASES, PilotPlan
from scout.pilots.worklist import Worklist
from scout.rules.rule import Rule
from scout.rules.scoring import SKIP, TEST
from scout.words import count_of, exact_percent, percent, quoted, roughly


def steps(rule: Rule, plan: PilotPlan) -> list[str]:
    audits = (
        "Test everyone else too. This is a silent pilot: it saves no tests, and misses nobody."
        if plan.audit == 1
        else f"Also test a random {exact_percent(plan.audit)} of the others, marked “audit” on the "
        f"worklist. That saves about {roughly(plan.tests_saved_a_week)} tests a week."
    )
    found = [
        f"Apply the rule to every patient, about {plan.per_week:,} a week, and test all whom it "
        "flags.",
        audits,
        "Keep one row for each visit. Leave a result blank until it is back, and write “lost” if "
        "it never will be.",
        "Count the confirmed cases, and how many of them the rule would have skipped. Look as "
        f"often as you like: at most {exact_percent(rule.delta)} of pilots ever get a "
        "wrong verdict, if the share missed stays steady. By hand, count only as far as the first "
        "patient whose result is still out.",
    ]
    if rule.limit_by:
        found.append(
            f"Count each group of {quoted(rule.limit_by)} by itself. Stop if any group says so, "
            "and confirm when all do. The cases and weeks here are for "
            f"{quoted(plan.slowest_group)}, which has the fewest cases."
        )
    return found


def what_ifs(plan: PilotPlan) -> pd.DataFrame:
    def about(count: float) -> str:
        return "too many to say" if math.isnan(count) else roughly(count)

    rows = plan.what_ifs
    table = {
        "If it really misses": [exact_percent(share) for share in rows["missed"]],
        "Verdict": rows["verdict"].tolist(),
        "Confirmed cases": [
            f"over {MOST_CASES:,}" if math.isnan(n) else roughly(n) for n in rows["cases"]
        ],
        "Weeks": list(map(about, rows["weeks"])),
        "Weeks, if slow": list(map(about, rows["slow_weeks"])),
    }
    if plan.audit < 1:
        table["Tests saved meanwhile"] = list(map(about, rows["tests_saved"]))
        table["Cases sent home meanwhile"] = list(map(about, rows["cases_sent_home"]))
    return pd.DataFrame(table)


def what_ifs_note(rule: Rule) -> str:
    share_ill = percent(rule.estimate.cases / rule.estimate.patients, 1)
    return (
        f"Half of pilots have their verdict by then, and 9 in 10 by the slow figure, if "
        f"{share_ill} of patients are ill, as in the study. A rule that misses close to its limit "
        f"of {exact_percent(rule.max_missed)} may never get a verdict."
    )


def stopping_table(plan: PilotPlan) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Confirmed cases so far": cases,
            "Stop if the rule skipped": f"{stop:,} or more" if stop <= cases else "too early",
            "Confirmed if it skipped": (
                "too early" if confirm < 0 else f"{confirm:,} or fewer" if confirm else "none"
            ),
        }
        for cases, confirm, stop in plan.stopping.to_numpy().tolist()
    )


def worklist_summary(worklist: Worklist) -> str:
    counts = worklist.table[ACTION].value_counts()
    test, audit, skip = (counts.get(own, 0) for own in (TEST, AUDITED, SKIP))
    draws = (
        "No column identifies the patients, so each audit draw belongs to a row's position: add "
        "new patients at the end."
        if worklist.identifier is None
        else f"Each audit draw belongs to the patient's {quoted(worklist.identifier)}, and stays "
        "the same as the file grows."
    )
    kept = f" {worklist.kept:,} had been decided already, and keep their actions." * bool(
        worklist.kept
    )
    return (
        f"Of {count_of(len(worklist.table), 'patient')}, test {test:,}, audit {audit:,} and skip "
        f"{skip:,}.{kept} An audit is a test too. {draws}"
    )


def verdict(rule: Rule, check: RuleCheck) -> str:
    limit = exact_percent(rule.max_missed)
    confidence = f"With {exact_percent(1 - rule.delta)} confidence"
    if check.verdict == STOP:
        where = " in at least one group" if rule.limit_by else ""
        return f"Stop. {confidence}, the rule misses more than {limit} of cases{where}."
    if check.verdict == CONFIRMED:
        where = " in each group" if rule.limit_by else ""
        return f"Confirmed. {confidence}, the rule misses fewer than {limit} of cases{where}."
    return f"Continue. The pilot has not shown whether the rule misses more or fewer than {limit}."


def findings(rule: Rule, check: RuleCheck) -> list[str]:
    found = [] if len(check.history) else ["There is no confirmed case to count yet."]
    for group, own in check.history.groupby("group", sort=False):
        last, where = own.iloc[-1], f"In {quoted(group)}, the" if rule.limit_by else "The"
        found.append(
            f"{where} rule would have skipped {last['skipped']:,} of the "
            f"{count_of(last['cases'], 'confirmed case')}."
        )
        if not check.audits_add_up:
            found.append("The audits do not add up, so that may be far from the share missed.")
            continue
        found.append(
            f"{'Allowing for those not audited, it' if check.audit < 1 else 'It'} misses between "
            f"{percent(last['low'], 1)} and {percent(last['high'], 1)} of cases."
        )
        stopped = own["cases"][own["verdict"] == STOP]
        if len(stopped) and last["verdict"] != STOP:
            found.append(
                f"A look at case {stopped.iloc[0]:,} would have said “stop”. The share missed may "
                "have changed since, which the verdict does not allow for."
            )
    if check.waiting:
        found.append(
            f"{count_of(check.waiting, 'result is', 'results are')} still out, and "
            "the range allows for whatever they turn out to be."
        )
    return found
