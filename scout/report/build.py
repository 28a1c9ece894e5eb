"""Assemble the report: one HTML file that needs no network and holds no patient's row."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from scout.charts import comparison, result
from scout.cohorts.origin import Origin, as_flags
from scout.experiments.parallel import Progress
from scout.experiments.tradeoff import savings_by_limit
from scout.measures import risk_quality
from scout.measures.assessment import Assessment
from scout.measures.coefficients import odds_ratios, step_note
from scout.report.redaction import shareable_notes
from scout.version import __version__
from scout.wording import accuracy, advice, subgroups
from scout.wording import result as wording
from scout.wording.baseline import baseline_table
from scout.words import quoted, quoted_list

_USUAL_SUBGROUPS = re.compile(r"(sex|gender|age|site|centre|center|ethnicity)(\b|_)", re.IGNORECASE)


def build_report(
    assessment: Assessment,
    origin: Origin,
    by: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> str:
    """`by` names the subgroup columns. By default they are sex, age, site and ethnicity."""
    cohort, run = assessment.cohort, assessment.run
    columns = _subgroup_columns(assessment, by)
    pathways = accuracy.pathways(assessment.calls)
    options = {"policy": run.policy, **run.settings, "seed": run.seed, "shuffle": run.shuffled}
    flags = as_flags(options | {"subgroup": columns if by else None, "out": "report.html"})
    repeats = 10 if len(cohort) <= 20_000 else 2

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["chart"] = _chart
    template = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        assessment=assessment,
        origin=origin,
        wording=wording,
        warnings=[*advice.shortfall(assessment), *filter(None, [advice.empty_promise(assessment)])],
        notes=shareable_notes(cohort),
        baseline=baseline_table(cohort),
        icons=result.icon_array(pathways),
        flow=result.flow_diagram(pathways),
        two_by_two=accuracy.two_by_two(assessment.calls),
        accuracy=accuracy.accuracy_table(assessment),
        pathway_caveat=accuracy.PATHWAY_CAVEAT,
        rates=[result.running_rate(assessment, check) for check in assessment.checks],
        savings=_savings(assessment, repeats, progress),
        repeats=repeats,
        risks=_risk_charts(run.decisions),
        subgroups={
            name: subgroups.in_two_parts(subgroups.subgroup_table(assessment, name))
            for name in columns
        },
        subgroup_caveat=subgroups.SUBGROUP_CAVEAT,
        coefficients=_coefficients(assessment),
        step_note=step_note(assessment.encoding),
        version=__version__,
        command=shlex.join(["scout", "report", *origin.arguments, *flags]),
        plotly=get_plotlyjs(),
    )


def _subgroup_columns(assessment: Assessment, by: Sequence[str] | None) -> list[str]:
    possible = subgroups.subgroup_columns(assessment.cohort)
    for name in by or ():
        if name not in possible:
            raise ValueError(
                f"{quoted(name)} does not divide the patients into groups. Choose from "
                f"{quoted_list(possible, 30)}."
            )
    return usual_subgroups(possible) if by is None else list(by)


def usual_subgroups(columns: Sequence[str]) -> list[str]:
    return list(filter(_USUAL_SUBGROUPS.match, columns))


def _chart(figure: go.Figure) -> str:
    figure.update_layout(template="plotly_white", width=700)
    return str(figure.to_html(full_html=False, include_plotlyjs=False, config={"staticPlot": True}))


def _savings(assessment: Assessment, repeats: int, progress: Progress | None) -> Any:
    run = assessment.run
    if not assessment.entry.takes("max_missed"):
        return None
    limit = assessment.limits[0]
    table = savings_by_limit(
        assessment.cohort,
        run.policy,
        run.settings,
        limit.kind,
        repeats=repeats,
        seed=run.seed,
        progress=progress,
    )
    return comparison.savings_curve(table, limit, wording.curve_names(assessment))


def _risk_charts(decisions: pd.DataFrame) -> list[go.Figure]:
    if decisions["risk"].isna().all():
        return []
    curve = risk_quality.decision_curve(decisions)
    return [
        result.calibration_plot(risk_quality.calibration(decisions)),
        result.net_benefit_plot(curve),
        result.tests_avoided_plot(curve),
    ]


def _coefficients(assessment: Assessment) -> pd.DataFrame | None:
    ratios = odds_ratios(assessment)
    if ratios is None:
        return None
    cells = [f"{r:.3g} ({a:.3g} to {b:.3g})" for r, a, b in ratios.iloc[:, 1:].to_numpy()]
    return pd.DataFrame({"Term": ratios["term"], "Odds ratio (95% interval)": cells})
