"""Accuracy against the share of questions passed to the large model."""

import pandas as pd
import plotly.graph_objects as go

from scout.charts import style


def accuracy_curve(results: pd.DataFrame, names: dict[str, str]) -> go.Figure:
    chart = style.figure(
        "Questions passed to the large model",
        "Right answers",
        x_format=".0%",
        y_format=".0%",
        height=440,
    )
    ends = results[["small_accuracy", "large_accuracy"]].iloc[0].tolist()
    style.add_line(chart, [0, 1], ends, "Passing on at random", style.GREY, "dot")
    chart.add_scatter(
        x=[0, 1],
        y=ends,
        text=["Small only", "Large only"],
        textposition=["bottom right", "bottom left"],
        mode="markers+text",
        marker={"color": style.GREY, "size": 11, "symbol": "square"},
        showlegend=False,
    )
    for position, (policy, name) in enumerate(names.items()):
        own = results[results["policy"] == policy]
        at_mean_share = own.assign(share=own.groupby("miss_cost")["escalated"].transform("mean"))
        style.add_repeats(
            chart, at_mean_share, "share", "accuracy", name, position, mode="lines+markers"
        )
    return chart
