"""The scales and figures of the projection report."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..layers.output.styles import CLASS_COLOURS, Ramp
from .drawing import Picture, label, map_figure, plain, plots, png

PLOTTED_SPECIES = 40
DIVERGING = ("#7f3b08", "#e08214", "#eeeeee", "#4393c3", "#053061")
SCENARIO_MARKS = list(
    zip(
        ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7b2d6e"),
        "osD^vP<>",
    )
)
NOVEL_OR_NOT = list(zip((0, 100), CLASS_COLOURS, ("familiar", "novel")))
NOVEL_SHARES = list(zip((0, 50, 100), (*CLASS_COLOURS[:2], DIVERGING[0]), ("0", "50", "100")))


@dataclass
class Derived:
    """A picture that was computed from others."""

    image: Floats
    bounds: tuple[float, float, float, float]
    is_geographic: bool


def highest(pictures: Iterable[Picture]) -> float:
    """The largest absolute value in any of them."""
    peaks = (np.fmax.reduce(abs(picture.image), axis=None, initial=0) for picture in pictures)
    return float(max(peaks, default=0))


def diverging(most: float) -> Ramp:
    """Losses in brown and gains in blue, with no change pale."""
    stops = np.linspace(-1, 1, len(DIVERGING)) * max(most, 1)
    return [(stop, colour, f"{stop:g}") for stop, colour in zip(stops.tolist(), DIVERGING)]


def spread(pictures: Sequence[Picture]) -> Picture:
    """The highest value less the lowest, where all of them have one."""
    image = np.ptp([picture.image for picture in pictures], axis=0)
    return Derived(image, pictures[0].bounds, pictures[0].is_geographic)


def class_map(picture: Picture, classes: Ramp, width: float) -> bytes:
    """A map with a narrow legend, of the classes that it has."""
    found = [entry for entry in classes if (picture.image == entry[0]).any()] or classes
    return map_figure(picture, found, width=width, legend_inches=1.0)


def changes_by_species(
    species: Sequence[str], scenarios: Sequence[str], changes: Floats
) -> tuple[bytes, str]:
    """A row per species and a mark per scenario, from (species, scenarios) sorted percentages."""
    caption = "The change of each range from the baseline, with unlimited dispersal."
    rows = list(range(len(species)))
    if len(rows) > PLOTTED_SPECIES:
        half = PLOTTED_SPECIES // 2
        rows = rows[:half] + rows[-half:]
        caption += f" These are the {half} species that fare worst and the {half} that fare best."
    shown, places = changes[rows], np.arange(len(rows))
    named = len(scenarios) <= len(SCENARIO_MARKS)
    height = max(0.19 * len(rows), 0.2 * len(scenarios) if named else 0, 0.6) + 0.65
    (axes,) = plots(8.5, height, margins=(2.3, 0.5, 2.0 if named else 0.15, 0.15))
    axes.axvline(0, color="#46525e", linewidth=0.8)
    axes.hlines(places, np.nanmin(shown, axis=1), np.nanmax(shown, axis=1), "#aab4be")
    marks = SCENARIO_MARKS if named else SCENARIO_MARKS[:1] * len(scenarios)
    lines = [
        axes.plot(column, places, marker, color=colour, markersize=4)[0]
        for column, (colour, marker) in zip(shown.T, marks)
    ]
    if np.nanmax(shown) > 300:
        # Gains have no bound, and would squeeze the losses.
        axes.set_xscale("symlog", linthresh=100)
        ticks = [-100, -50, 0, 50, 100, *(10**power for power in range(3, 9))]
        axes.set_xticks([tick for tick in ticks if tick <= np.nanmax(shown)] + [300])
        axes.xaxis.set_major_formatter("{x:,.0f}")
        caption += " Above 100% the scale is logarithmic."
    axes.set_yticks(places)
    axes.set_yticklabels([plain(species[row], 34) for row in rows], fontstyle="italic")
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(axis="y", color="#eef1f4")
    axes.set_axisbelow(True)
    label(axes, "Change of range (%)")
    if named:
        names = [plain(name, 26) for name in scenarios]
        axes.legend(
            lines, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8
        )
    return png(axes), caption
