"""Figures as PNG bytes, drawn without pyplot so that any thread may do it."""

from __future__ import annotations

import io
import re
import zlib
from typing import Any, Protocol

import numpy as np

from ..core.arrays import Floats
from ..core.dependencies import require
from ..layers.output.styles import Ramp
from .lettering import make_legible

DPI = 300
"""What journals ask for."""
MARGINS = (0.65, 0.5, 0.15, 0.15)
"""Inches left of, below, right of and above a plot. Fixing them spares a second drawing."""
BAR_INCHES, LEGEND_INCHES = 0.85, 3.4
NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]\d+)?%?")


class Picture(Protocol):
    """A raster, thinned to the size of a figure."""

    image: Floats
    bounds: tuple[float, float, float, float]
    """West, south, east, north."""
    is_geographic: bool


def check_matplotlib() -> None:
    """Raise now, and not after the work, if there can be no figures."""
    require("matplotlib", "matplotlib", "REPORT")


def plots(
    width: float, height: float, count: int = 1, margins: tuple[float, ...] = MARGINS
) -> list[Any]:
    """Axes side by side in a new figure. Each takes up so many inches."""
    from matplotlib.figure import Figure

    figure = Figure((width * count, height), DPI)
    left, below, right, above = margins
    size = ((width - left - right) / width / count, (height - below - above) / height)
    axes = [
        figure.add_axes(((i + left / width) / count, below / height, *size)) for i in range(count)
    ]
    for plot in axes:
        plot.tick_params(labelsize=8)
        for side in ("top", "right"):
            plot.spines[side].set_visible(False)
        plot.locator_params(nbins=5)
    return axes


def label(axes: Any, x: str, y: str = "") -> None:
    """Name the axes."""
    axes.set_xlabel(plain(x), fontsize=9)
    axes.set_ylabel(plain(y), fontsize=9)


def plain(text: str, most: int = 44) -> str:
    """A name that fits, and that matplotlib will not read as a formula."""
    return (text if len(text) <= most else f"…{text[1 - most :]}").replace("$", r"\$")


def png(axes: Any) -> bytes:
    """The figure that holds the axes."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    file, key = io.BytesIO(), make_legible(axes.figure)
    # Run-length coding packs flat colours as well as zlib's default does, and faster.
    FigureCanvasAgg(axes.figure).print_png(
        file, metadata={"Comment": key}, pil_kwargs={"compress_type": zlib.Z_RLE}
    )
    return file.getvalue()


def map_figure(
    picture: Picture,
    ramp: Ramp,
    *,
    width: float = 5.0,
    legend: bool = True,
    legend_inches: float = LEGEND_INCHES,
    unit: str = "",
    records: Floats | None = None,
) -> bytes:
    """A raster in the colours of its QGIS style, with (n, 2) records in its own coordinates.

    A ramp of plain numbers gets a colour bar, labelled `unit`. Any other gets a `legend`.
    """
    from matplotlib.colors import to_rgb
    from matplotlib.patches import Patch

    west, south, east, north = picture.bounds
    middle = np.radians(np.clip((south + north) / 2, -75, 75))
    aspect = 1 / np.cos(middle) if picture.is_geographic else 1
    height = np.clip((width - 0.8) * aspect * (north - south) / (east - west), 1.5, width)
    has_bar = all(NUMBER.fullmatch(text) for *_, text in ramp)
    beside = BAR_INCHES if has_bar else legend_inches if legend else 0
    (axes,) = plots(width + beside, height + 0.45, margins=(0.65, 0.3, 0.15 + beside, 0.15))

    stops, colours = [stop[0] for stop in ramp], np.array([to_rgb(stop[1]) for stop in ramp])
    known = np.isfinite(picture.image)
    channels = [np.interp(np.nan_to_num(picture.image), stops, channel) for channel in colours.T]
    image = (np.stack([*channels, known], axis=-1) * 255).astype(np.uint8)
    axes.imshow(image, extent=(west, east, south, north), aspect=aspect, interpolation="nearest")
    if records is not None:
        dots = {"markersize": 3, "color": "white", "markeredgecolor": "k", "markeredgewidth": 0.5}
        axes.plot(*np.transpose(records), "o", scalex=False, scaley=False, **dots)
    if has_bar:
        _add_colour_bar(axes, stops, colours, unit)
    elif legend:
        patches = [
            Patch(facecolor=colour, edgecolor="#999", label=plain(text)) for _, colour, text in ramp
        ]
        axes.legend(
            handles=patches, loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, fontsize=9
        )
    return png(axes)


def _add_colour_bar(axes: Any, stops: list[float], colours: Floats, unit: str) -> None:
    axes.apply_aspect()
    box, inch = axes.get_position(), 1 / axes.figure.get_figwidth()
    bar = axes.figure.add_axes((box.x1 + 0.1 * inch, box.y0, 0.12 * inch, box.height))
    levels = np.linspace(stops[0], stops[-1], 256)
    shades = np.transpose([np.interp(levels, stops, channel) for channel in colours.T])
    extent = (0, 1, stops[0], stops[-1])
    bar.imshow(
        shades[:, None], extent=extent, origin="lower", aspect="auto", interpolation="nearest"
    )
    bar.set_xticks([])
    bar.yaxis.tick_right()
    bar.yaxis.set_label_position("right")
    bar.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])
    bar.tick_params(labelsize=8)
    bar.set_ylabel(plain(unit), fontsize=9)
