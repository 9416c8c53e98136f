"""Finding a change of units between two stacks, by comparing the same places."""

from __future__ import annotations

import math
from itertools import permutations

import numpy as np

from ...core.arrays import Floats, Ints
from .. import crs
from ..grid import OFF_GRID, Grid, Window
from .names import quantities, variable
from .sampling import scattered
from .stack import Stack

ENOUGH_WINDOWS, FEWEST_CELLS = 16, 10
LEAST_FACTOR = 7
"""A tenfold change of units still shows when the climate narrows the spread by 30%."""
SCALES = {
    "degrees Celsius": (1.0, 0.0),
    "Kelvin": (1.0, 273.15),
    "degrees Fahrenheit": (1.8, 32.0),
    "tenths of a degree Celsius": (10.0, 0.0),
    "tenths of a Kelvin": (10.0, 2731.5),
}
"""The slope and intercept of each on Celsius."""
COLDEST, HOTTEST = -95, 70


def unit_changes(training: Stack, projection: Stack) -> list[str]:
    """A sentence for each pair of continuous bands whose units differ where the stacks overlap."""
    if training.grid.cell_metres <= projection.grid.cell_metres:
        ours, theirs = _same_places(training, projection)
    else:
        theirs, ours = _same_places(projection, training)
    if ours.shape[1] < FEWEST_CELLS:
        return []
    found = []
    for band, name, partner, values, other in zip(
        training.bands, training.names, projection.names, ours, theirs
    ):
        could_be_temperature = quantities(variable(name)) <= {"temp"}
        if not band.categorical and (change := relation(values, other, could_be_temperature)):
            found.append(
                f"'{name}' is {values.min():.4g} to {values.max():.4g} where '{partner}' is "
                f"{other.min():.4g} to {other.max():.4g}, which looks like {change}."
            )
    return found


def relation(training: Floats, projection: Floats, could_be_temperature: bool = True) -> str:
    """How the units differ, from the values at the same places; or an empty text.

    Spreads count for more than means, since a real change of climate shifts the mean.

    >>> celsius = np.arange(-4.0, 4)
    >>> relation(celsius * 10, celsius + 4), relation(celsius, celsius + 4)
    ('a factor of about 10', '')
    """
    if not (np.ptp(training) and np.ptp(projection)):
        return ""
    correlation = np.corrcoef(training, projection)[0, 1]
    if could_be_temperature and (scales := _temperature_scales(training, projection, correlation)):
        return scales
    narrow, wide = sorted((training, projection), key=np.std)
    factor = wide.std() / narrow.std()
    power = 10 ** round(math.log10(factor))
    # A pattern may change, or come from another source, while the layer scales as a whole.
    sizes = np.abs(wide).mean() / np.abs(narrow).mean()
    if power > 1 and _within(sizes / power, 10 / LEAST_FACTOR) and _within(factor / power, 2):
        return f"a factor of about {power:,}"
    if factor >= LEAST_FACTOR and correlation >= 0.8:
        return f"a factor of about {power if _within(factor / power, 1.5) else factor:,.0f}"
    return ""


def looks_rescaled(training: Floats, projection: Floats) -> bool:
    """Whether two (low, high) ranges look a factor of ten or more apart in their units.

    >>> looks_rescaled(np.array([14.4, 27.8]), np.array([160.0, 301.0]))
    True
    """
    smaller, larger = sorted([abs(training).max(), abs(projection).max()])
    return bool(smaller > 0 and larger / smaller >= 6)


def _temperature_scales(training: Floats, projection: Floats, correlation: float) -> str:
    """Two scales on which both layers are the same earthly temperatures."""
    for (ours, scale), (theirs, other) in permutations(SCALES.items(), 2):
        first, second = (training - scale[1]) / scale[0], (projection - other[1]) / other[0]
        both = np.concatenate([first, second])
        spread, warming = float(second.std() / first.std()), abs(second.mean() - first.mean())
        if "Kelvin" in ours + theirs:
            fits = _within(spread, 2) and warming < 25 and correlation > 0.5
        elif {scale[0], other[0]} == {1, 1.8}:
            # Rainfall can grow by 1.8 too, but then along a line through 0, not through 32.
            celsius, fahrenheit = sorted((training, projection), key=np.std)
            at_zero = fahrenheit.mean() - celsius.mean() * fahrenheit.std() / celsius.std()
            fits = _within(spread, 1.25) and warming < 12 and at_zero > 10 and correlation > 0.8
        else:
            continue
        if fits and both.min() > COLDEST and both.max() < HOTTEST:
            return f"{ours} beside {theirs}"
    return ""


def _within(ratio: float, factor: float) -> bool:
    return bool(1 / factor <= ratio <= factor)


def _same_places(fine: Stack, coarse: Stack) -> tuple[Floats, Floats]:
    """(bands, cells) values of both stacks, at some cells of the finer one."""
    found = [np.zeros((2, len(fine.bands), 0))]
    for window in scattered(_overlap(fine.grid, coarse.grid)):
        block = fine.read(window)
        rows, columns = np.nonzero(block.valid)
        centres = fine.grid.coordinates(rows + window.top + 0.5, columns + window.left + 0.5)
        ids = _locate(centres, fine.grid, coarse.grid)
        if (ids != OFF_GRID).any():
            other = coarse.read(_around(ids, coarse.grid))
            shared = np.isin(ids, other.ids)
            if shared.any():
                at = other.ids.searchsorted(ids[shared])
                found.append(np.array([block.values[:, shared], other.values[:, at]]))
        if len(found) > ENOUGH_WINDOWS:
            break
    ours, theirs = np.concatenate(found, axis=2)
    return ours, theirs


def _overlap(grid: Grid, other: Grid) -> Window:
    """Roughly the part of a grid that another covers."""
    ours, theirs = (each.lattice().reshape(-1, 2) for each in (grid, other))
    covered = ours[_locate(ours, grid, other) != OFF_GRID]
    return _around(np.concatenate([grid.locate(covered), _locate(theirs, other, grid)]), grid)


def _locate(points: Floats, source: Grid, target: Grid) -> Ints:
    return target.locate(crs.transform(points, source.crs, target.crs))


def _around(ids: Ints, grid: Grid) -> Window:
    rows, columns = grid.rows_and_columns(ids[ids != OFF_GRID])
    if not len(rows):
        return Window(0, 0, 0, 0)
    return Window(int(rows.min()), int(columns.min()), int(rows.max()) + 1, int(columns.max()) + 1)
