"""Response curves and the jackknife, beside those of maxent.jar."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import data
import numpy as np
import peers
from nichecheck import core
from nichecheck.core.arrays import Floats
from nichecheck.core.models.refits import Refits
from nichecheck.core.models.responses import marginal_responses, with_alone

LAYERS = ("alt", "bio4", "bio12", "bio15", "bio17")
ALTITUDE_CLASSES = (50, 200, 500, 1000)
OPTIONS = ("jackknife=true", "responsecurves=true", "writeplotdata=true")
MEASURES = ("marginal curves", "curves alone", "gain without", "gain with only")


def responses() -> None:
    """The Macaranga species on five of Borneo's layers, with every cell counted equally."""
    area = data.area(*(data.DATA / f"borneo/current/{name}_borneo.asc" for name in LAYERS))
    classed = area.cells.values.copy()
    classed[:, 0] = np.digitize(classed[:, 0], ALTITUDE_CLASSES)
    rows = []
    for title, values, classes in (
        ("continuous", area.cells.values, {}),
        ("altitude in 5 classes", classed, {0: np.unique(classed[:, 0])}),
    ):
        cells = replace(area.cells, values=values)
        recorded = replace(area, cells=cells).recorded(data.MACARANGA).values()
        species = [one for one in recorded if len(one) >= 5]
        study = core.Study(cells, classes=classes, names=[f"v{i:02}" for i in range(len(LAYERS))])
        options = [*OPTIONS, *(["togglelayertype=v00"] if classes else [])]
        jars = peers.jar_fits(cells, species, extra=options)
        gaps = [gap for one, jar in zip(species, jars) for gap in _gaps(study, one, jar)]
        for measure, column in zip(MEASURES, np.abs(gaps).T):
            figures = (*np.percentile(column, [50, 95]), column.max())
            rows.append([title, measure, len(column), *(f"{gap:.4f}" for gap in figures)])
    header = ["layers", "measure", "species x predictors", "median", "95th percentile", "largest"]
    data.print_table("Distance from the jar's responses and jackknife", header, rows)


def _gaps(study: core.Study, cells: core.Cells, jar: Mapping[str, Any]) -> Iterator[list[float]]:
    """The MEASURES for each predictor. Curves differ by their mean distance in cloglog."""
    distribution = core.fit_distribution(study, cells, core.Protocol(importance=False))
    refits = Refits(study, cells, distribution)
    curves = with_alone(marginal_responses(study, cells, distribution), refits.alone(), "cloglog")
    jackknife = refits.jackknife()
    for curve, without, only in zip(curves, jackknife.gain_without, jackknife.gain_only):
        name = curve.predictor
        yield [
            _distance(curve.levels, curve.marginal, jar["curves"][name]),
            _distance(curve.levels, curve.alone, jar["curves"][f"{name}_only"]),
            without - float(jar[f"Training gain without {name}"]),
            only - float(jar[f"Training gain with only {name}"]),
        ]


def _distance(levels: Floats, ours: Floats, theirs: Floats) -> float:
    return np.abs(ours[0] - np.interp(levels, *theirs.T)).mean()
