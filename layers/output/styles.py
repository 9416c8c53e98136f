"""QGIS styles, as QML. One text serves as a file's sidecar and styles a result as it loads."""

from __future__ import annotations

import colorsys
import math
from collections.abc import Sequence
from html import escape

NOVELTY_RAMP = (
    (-100, "#67001f", "-100 or less: far outside the training range"),
    (-20, "#d6402f", "-20"),
    (-1e-30, "#fdc58a", "just below 0: novel"),
    (0, "#e4eff7", "0: at the edge of the training range"),
    (30, "#7fb5d9", "30"),
    (100, "#14508f", "100: typical of the training area"),
)
EXDET_RAMP = (
    (-1, "#67001f", "-1 or less: far outside a range (NT1)"),
    (-1e-30, "#fdc58a", "just below 0: outside a range (NT1)"),
    (0, "#14508f", "0: typical"),
    (1, "#e4eff7", "1: at the edge of the training data"),
    (1.0000001, "#dcc2ea", "just above 1: new combination (NT2)"),
    (5, "#4b1070", "5 or more (NT2)"),
)
SEQUENTIAL = ("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725")
CLASS_COLOURS = ("#e9ecef", "#e69f00", "#0072b2", "#7b2d6e")
NOVEL_CLASSES = ((0, "#b9d4e8", "familiar"), (1, "#d6402f", "novel"))
YES_NO_COLOURS = ("#e9ecef", "#1b7f3b")
MEASURE_COLOURS = ("#009e73", "#d55e00", "#56b4e9", "#1c2530")
CHANGE_CLASSES = (
    (0, "#e9ecef", "absent"),
    (1, "#d55e00", "lost"),
    (2, "#24405a", "stable"),
    (3, "#56b4e9", "gained"),
    (4, "#a9a39a", "unknown"),
)
VERDICT_COLOURS = {"significant": "#0072b2", "not significant": "#e69f00", "not tested": "#888888"}

Ramp = Sequence[tuple[float, str, str]]


def sequential(low: float, high: float, colours: Sequence[str] = SEQUENTIAL) -> Ramp:
    """An even ramp between two values."""
    steps = [low + ((high - low) or 1) * step / (len(colours) - 1) for step in range(len(colours))]
    labels = [f"{value:,.0f}" if 1000 <= abs(value) < 1e6 else f"{value:.3g}" for value in steps]
    return list(zip(steps, colours, labels))


def distance_ramp(highest: float, threshold: float | None = None) -> Ramp:
    """Blue up to a threshold and red above it, as for MESS. With none, from pale to dark red."""

    def stop(value: float, colour: str, more: str = "") -> tuple[float, str, str]:
        rounded = float(f"{value:.2g}")
        return rounded, colour, short_number(rounded) + more

    top = max(highest, 2 * (threshold or 0)) or 1
    if threshold:
        familiar = [
            (0, "#14508f", "0: like the training area"),
            (threshold, "#e4eff7", f"{short_number(threshold)}: the threshold"),
            (threshold * (1 + 1e-6), "#fdc58a", "just above it: novel"),
        ]
    else:
        familiar = [(0, "#fff5e6", "0: like the training area"), stop(top / 3, "#fdc58a")]
    middle = (familiar[-1][0] + top) / 2
    return [*familiar, stop(middle, "#d6402f"), stop(top, "#67001f", " or more")]


def short_number(value: float) -> str:
    """Three significant digits, with an exponent only for the absurd.

    >>> short_number(1674.2), short_number(0.106885)
    ('1,670', '0.107')
    """
    return f"{float(f'{value:.3g}'):,g}"


def counting(most: float) -> Ramp:
    """A ramp from 0 whose stops are whole numbers.

    >>> [label for *_, label in counting(2)], [label for *_, label in counting(5)]
    (['0', '1', '2'], ['0', '2', '4', '6'])
    """
    last = len(SEQUENTIAL) - 1
    interval = math.ceil(max(most, 1) / last)
    steps = math.ceil(max(most, 1) / interval)
    colours = [SEQUENTIAL[round(last * step / steps)] for step in range(steps + 1)]
    return sequential(0, steps * interval, colours)


def named_classes(names: Sequence[str]) -> Ramp:
    """Unordered classes, numbered from 1, in colours that differ from their neighbours'."""
    hues = [
        colorsys.hsv_to_rgb(i * 0.618 % 1, 0.45 + 0.2 * (i % 3), 0.95 - 0.2 * (i % 2))
        for i in range(len(names))
    ]
    colours = ["#" + bytes(round(255 * part) for part in hue).hex() for hue in hues]
    return list(zip(range(1, len(names) + 1), colours, names))


def ramp_style(ramp: Ramp) -> str:
    """The first band, coloured continuously. The legend lists the labels."""
    items = "".join(_entry("item", *stop) for stop in ramp)
    return _raster(
        f'type="singlebandpseudocolor" classificationMin="{ramp[0][0]}" '
        f'classificationMax="{ramp[-1][0]}"',
        '<rastershader><colorrampshader colorRampType="INTERPOLATED" clip="0">'
        f'{items}<rampLegendSettings useContinuousLegend="0"/></colorrampshader></rastershader>',
    )


def class_style(classes: Ramp) -> str:
    """The first band, with a colour and a name for each code."""
    entries = "".join(_entry("paletteEntry", *entry) for entry in classes)
    return _raster('type="paletted"', f"<colorPalette>{entries}</colorPalette>")


def zone_style() -> str:
    """PURV hatched downward and MESS upward, as in Engler & Rödder's Figure 3.

    Each line has a white edge, so that it shows on any colour.
    """
    symbols = {}
    for method, angle, colour in (("PURV", 135, "#000000"), ("MESS", 45, "#d55e00")):
        strokes = (("#ffffff", 0.7), (colour, 0.3))
        hatches = [
            _layer("LinePatternFill", angle=angle, distance=2.2, color=ink, line_width=width)
            for ink, width in strokes
        ]
        outlines = [
            _layer("SimpleLine", line_color=ink, line_width=width) for ink, width in strokes
        ]
        symbols[method] = _symbol("fill", *hatches, *outlines)
    return _categories("method", symbols)


def verdict_style() -> str:
    """Records by their species' verdict, with those left out as crosses."""
    symbols = {verdict: _dot(colour) for verdict, colour in VERDICT_COLOURS.items()}
    symbols["left out"] = _symbol(
        "marker", _layer("SimpleMarker", name="cross2", outline_color="#000000")
    )
    return _categories("""if("fate" = 'used', "verdict", 'left out')""", symbols)


def named_points_style(column: str, names: Sequence[str]) -> str:
    """Points in a colour for each name in a column."""
    return _categories(column, {name: _dot(colour) for _, colour, name in named_classes(names)})


def speck_style(colour: str) -> str:
    """Points that are too many to be drawn large."""
    speck = _layer("SimpleMarker", name="circle", color=colour, outline_style="no", size=0.8)
    return _single(_symbol("marker", speck))


def line_style(colour: str, kind: str = "line") -> str:
    """Lines, or with the kind "fill" the outlines of polygons."""
    return _single(_symbol(kind, _layer("SimpleLine", line_color=colour, line_width=0.4)))


def _entry(tag: str, value: float, colour: str, label: str) -> str:
    return f'<{tag} value="{value}" color="{colour}" alpha="255" label="{escape(label)}"/>'


def _raster(kind: str, body: str) -> str:
    renderer = f'<rasterrenderer {kind} band="1" opacity="1" alphaBand="-1">{body}</rasterrenderer>'
    return _document(f"<pipe>{renderer}</pipe>")


def _dot(colour: str) -> str:
    dot = _layer("SimpleMarker", name="circle", color=colour, outline_color="#ffffff", size=2.4)
    return _symbol("marker", dot)


def _layer(kind: str, **options: object) -> str:
    listed = "".join(
        f'<Option type="QString" name="{key}" value="{value}"/>' for key, value in options.items()
    )
    return f'<layer class="{kind}" enabled="1"><Option type="Map">{listed}</Option></layer>'


def _symbol(kind: str, *layers: str) -> str:
    """What follows a symbol's name. Its first layer is the lowest."""
    return f'type="{kind}" alpha="1">{"".join(layers)}'


def _single(symbol: str) -> str:
    drawn = f'<symbols><symbol name="0" {symbol}</symbol></symbols>'
    return _document(f'<renderer-v2 type="singleSymbol">{drawn}</renderer-v2>')


def _categories(attribute: str, symbols: dict[str, str]) -> str:
    categories = "".join(
        f'<category value="{escape(name)}" label="{escape(name)}" symbol="{number}" render="true"/>'
        for number, name in enumerate(symbols)
    )
    drawn = "".join(
        f'<symbol name="{i}" {symbol}</symbol>' for i, symbol in enumerate(symbols.values())
    )
    return _document(
        f'<renderer-v2 type="categorizedSymbol" attr="{escape(attribute)}">'
        f"<categories>{categories}</categories><symbols>{drawn}</symbols></renderer-v2>"
    )


def _document(body: str) -> str:
    return f'<qgis version="3.22.0" styleCategories="Symbology">{body}</qgis>\n'
