"""Build a points card that imitates the risk model where it matters: near the cut-off.

A card that is fitted to the outcomes spends its few items on telling high risks apart, and lumps
the low ones together. This one is fitted to the model's log-odds, which are far less noisy, with
most weight on the patients who are close to being skipped.
"""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from scout.arrays import Flags, Floats
from scout.rules.items import Bands, Categories, Item
from scout.rules.model import Material, expected_cutoff
from scout.rules.rounding import round_edges

MOST_ITEMS, MOST_BANDS, MOST_POINTS = 8, 6, 30
_EDGES_TRIED = 12
_ENOUGH_PATIENTS = 20_000
# A step must explain this share of the variance to be worth its place on the card.
_LEAST_GAIN = 0.0003
# How far "near" reaches, in standard deviations, and the weight of a patient who is far away.
_REACH, _LEAST_WEIGHT = 0.5, 0.02


@dataclass(frozen=True, eq=False)
class _Step:
    """A yes/no question about one column: at least this edge, this category, or a gap (None)."""

    column: str
    value: float | str | None
    answers: Flags


def build_card(material: Material, log_odds: Floats, max_missed: float) -> list[Item]:
    steps = [step for name in material.table.columns for step in _steps(material, name)]
    if not steps:
        return []
    rows = slice(None, None, len(log_odds) // _ENOUGH_PATIENTS + 1)
    weights = _nearness_to_the_cutoff(log_odds, max_missed)[rows]
    data = np.array([*(step.answers[rows] for step in steps), log_odds[rows]], dtype=np.float64)
    data -= (data @ weights / weights.sum())[:, None]
    data *= np.sqrt(weights)
    products = data @ data.T
    chosen = _choose(steps, products)
    sizes = np.linalg.solve(products[np.ix_(chosen, chosen)], products[chosen, -1])
    by_column: dict[str, dict[float | str | None, float]] = {}
    for place, size in zip(chosen, sizes.tolist(), strict=True):
        by_column.setdefault(steps[place].column, {})[steps[place].value] = size
    exact = [_item(material, name, own) for name, own in by_column.items()]
    widest = max((np.ptp(_all_points(item)) for item in exact), default=1.0)
    whole = [_in_whole_points(item, MOST_POINTS / widest) for item in exact]
    return [item for item in whole if any(_all_points(item))]


def _steps(material: Material, name: str) -> list[_Step]:
    column = material.table[name]
    gaps = [_Step(name, None, column.isna().to_numpy())] if name in material.with_gaps else []
    if name in material.categories:
        levels = material.categories[name]
        return [*(_Step(name, level, (column == level).to_numpy()) for level in levels), *gaps]
    filled = column.fillna(column.median()).to_numpy()
    edges = round_edges(column.dropna().to_numpy(), _EDGES_TRIED)
    return [*(_Step(name, edge, filled >= edge) for edge in edges), *gaps]


def _nearness_to_the_cutoff(log_odds: Floats, max_missed: float) -> Floats:
    cutoff = expected_cutoff(log_odds, max_missed)
    distance = (log_odds - cutoff) / (_REACH * log_odds.std() or 1.0)
    nearness: Floats = _LEAST_WEIGHT + np.exp(-(distance**2) / 2)
    return nearness


def _choose(steps: list[_Step], products: Floats) -> list[int]:
    """Forward selection by least squares, within the card's limits on items and bands."""
    left = products.copy()
    columns = np.array([step.column for step in steps])
    is_edge = np.array([isinstance(step.value, float) for step in steps])
    allowed = np.ones(len(steps), dtype=bool)
    chosen: list[int] = []
    while True:
        spread = left.diagonal()[:-1]
        allowed &= spread > 1e-6 * products.diagonal()[:-1] + 1e-9
        gains = np.where(allowed, left[-1, :-1] ** 2 / np.where(allowed, spread, 1.0), 0.0)
        best = int(gains.argmax())
        if gains[best] <= _LEAST_GAIN * products[-1, -1] + 1e-12:
            return chosen
        chosen.append(best)
        left -= np.outer(left[best], left[best] / left[best, best])
        own_edges = is_edge & (columns == columns[best])
        if own_edges[chosen].sum() == MOST_BANDS - 1:
            allowed &= ~own_edges
        if len(set(columns[chosen])) == MOST_ITEMS:
            allowed &= np.isin(columns, columns[chosen])


def _item(
    material: Material, name: str, sizes: dict[float | str | None, float]
) -> Bands | Categories:
    gap = sizes.get(None, 0.0) if name in material.with_gaps else None
    if name in material.categories:
        levels = tuple(material.categories[name])
        return Categories(name, levels, tuple(sizes.get(level, 0.0) for level in levels), gap)
    edges = sorted(value for value in sizes if isinstance(value, float))
    points = np.cumsum([0.0, *(sizes[edge] for edge in edges)]).tolist()
    if gap is not None:
        gap += points[np.searchsorted(edges, material.table[name].median(), side="right")]
    return Bands(name, tuple(edges), tuple(points), gap)


def _all_points(item: Bands | Categories) -> list[float]:
    return [*item.points, *([] if item.missing is None else [item.missing])]


def _in_whole_points(item: Bands | Categories, scale: float) -> Bands | Categories:
    """From 0 upwards, with neighbouring bands joined if they come to the same points."""
    least = min(_all_points(item))
    points = [round(scale * (own - least)) for own in item.points]
    missing = None if item.missing is None else round(scale * (item.missing - least))
    if isinstance(item, Categories):
        return Categories(item.column, item.categories, tuple(points), missing)
    changes = np.diff(points) != 0
    kept = (points[0], *compress(points[1:], changes))
    return Bands(item.column, tuple(compress(item.edges, changes)), kept, missing)
