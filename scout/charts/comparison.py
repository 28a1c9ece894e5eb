"""Pictures of a comparison, and of the trade between a limit and the tests it costs."""

import pandas as pd
import plotly.graph_objects as go

from scout.charts import style
from scout.experiments.comparison import SHUFFLED, Comparison
from scout.policies.limits import Limit, Mistake
from scout.wording.comparison import policy_label
from scout.wording.result import MISTAKE_NAMES, denominator
from scout.words import exact_percent


def rate_title(limit: Limit) -> str:
    return f"{MISTAKE_NAMES[limit.kind].capitalize()}, of {denominator(limit)}"


def over_time(comparison: Comparison, measure: str, order: str) -> go.Figure:
    """`measure` is "tested", "cost" or the name of a limit."""
    limit = next((limit for limit in comparison.limits if limit.kind == measure), None)
    titles = {"tested": "Tested so far", "cost": "Cost per patient, in needless tests"}
    title = rate_title(limit) if limit else titles[measure]
    chart = style.figure("Patients seen", title, y_format="" if measure == "cost" else ".1~%")
    curves = comparison.curves[comparison.curves["order"] == order]
    for position, (name, own) in enumerate(curves.groupby("policy", sort=False)):
        style.add_repeats(chart, own, "patient", measure, policy_label(str(name)), position)
    if limit:
        style.add_limit(chart, limit.share, f"limit {exact_percent(limit.share)}")
    return chart.update_layout(height=400, yaxis_rangemode="tozero")


def tests_against_mistakes(comparison: Comparison, frontiers: dict[str, pd.DataFrame]) -> go.Figure:
    chart = style.figure(
        "Patients tested",
        "Wrong calls, of all patients",
        x_format=".0%",
        y_format=".1~%",
        height=420,
    )
    for (name, frontier), dash in zip(frontiers.items(), ("solid", "dot"), strict=False):
        style.add_line(chart, frontier["tested"], frontier["wrong"], name, style.GREY, dash)
    runs = comparison.runs[comparison.runs["order"] == SHUFFLED]
    wrong = (runs["missed"] + runs["false_alarms"]) / comparison.patients
    shares = runs.assign(x=runs["tests"] / comparison.patients, y=wrong)
    for position, (policy, own) in enumerate(shares.groupby("policy", sort=False)):
        colour, _, symbol = style.look(position)
        bars = {
            f"error_{axis}": style.error_bars(
                own[axis].mean(), *own[axis].quantile([0.025, 0.975]).to_numpy()[:, None]
            )
            for axis in "xy"
        }
        chart.add_scatter(
            x=[own["x"].mean()],
            y=[own["y"].mean()],
            name=policy_label(str(policy)),
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 13},
            **bars,
        )
    for limit in comparison.limits:
        if limit.kind is Mistake.ANY:
            style.add_limit(chart, limit.share, f"limit {exact_percent(limit.share)}")
    top = max(2 * float(wrong.max()), 0.01)
    return chart.update_layout(xaxis_range=[-0.02, 1.02], yaxis_range=[-top / 30, top])


def savings_curve(savings: pd.DataFrame, current: Limit, names: dict[str, str]) -> go.Figure:
    title = f"Limit on {MISTAKE_NAMES[current.kind]}, of {denominator(current)}"
    chart = style.figure(title, "Tests saved", x_format=".1~%", y_format=".0%", height=380)
    for position, (name, own) in enumerate(savings.groupby("policy", sort=False)):
        style.add_repeats(
            chart, own, "limit", "saved", names[str(name)], position, mode="lines+markers"
        )
    chart.add_vline(
        x=current.share,
        line={"color": style.VERMILION, "dash": "dash"},
        annotation={"text": f"your limit, {exact_percent(current.share)}"},
    )
    return chart.update_layout(yaxis_range=[-0.02, 1.02])


def growth_curve(savings: pd.DataFrame) -> go.Figure:
    chart = style.figure("Patients", "Tests saved", y_format=".0%")
    sizes = savings["patients"]
    largest_real = sizes[~savings["resampled"]].max()
    parts = {
        "Drawn from this cohort": savings[~savings["resampled"]],
        "Resampled: the same patients recur": savings[~(sizes < largest_real)],
    }
    for position, (name, part) in enumerate(parts.items()):
        if position == 0 or savings["resampled"].any():
            style.add_repeats(
                chart, part, "patients", "saved", name, position, mode="lines+markers"
            )
    chart.update_xaxes(type="log", tickvals=sorted(set(sizes)))
    return chart.update_layout(yaxis_range=[-0.02, 1.02], showlegend=True)
