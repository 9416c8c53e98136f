"""Mask novel areas."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import NicheCheckError
from ..layers.output.style_files import saved_style
from ..layers.output.styles import ramp_style, sequential
from ..layers.rasters.alignment import common_grid
from ..layers.rasters.bands import Band, read_bands
from ..layers.rasters.stack import Stack
from ..reports.page import percent
from .framework import parameters as p
from .framework.base import PROJECTION, Algorithm
from .framework.job import Job
from .framework.outputs import Outputs
from .steps.mapping import Maps

NOVELTY_CLASSES = (0, 1, 2, 3)
RAW_CEILING = 0.1


class MaskNovel(Algorithm):
    ID = "masknovel"
    TITLE = "Mask novel areas"
    GROUP = PROJECTION
    HELP = """Blanks a suitability map wherever a novelty map finds the conditions novel.

    What remains is the part of a projection that the training data can vouch for."""
    NUMBERS = {"MASKED_SHARE": "Share of the cells that were masked"}

    def definitions(self) -> list[p.Definition]:
        return [
            p.raster("INPUT", "Suitability", "A map of one or many species, from any program."),
            p.raster(
                "CLASSES",
                "Novelty classes",
                "That output of the PURV residual map, or the novel cells of the distance novelty "
                "map, on the same grid. Cells of 0 are kept.",
            ),
            p.raster_output(
                "OUTPUT", "Trusted suitability", "The suitability, with NoData where it is novel."
            ),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        species, classes = (
            read_bands(job.inputs.rasters["INPUT"]),
            read_bands(job.inputs.rasters["CLASSES"])[:1],
        )
        if classes[0].labels and 0 not in dict(classes[0].labels):
            raise _not_classes(classes[0])
        grid = common_grid(species + classes, False, job.note)
        novelty = Stack(classes, grid)
        maps = Maps(outputs, novelty, None)
        maps.add("OUTPUT", [band.name for band in species], ramp=sequential(0, 1))
        cells = masked = 0
        highest = 0.0
        for number, band in enumerate(species):
            progress = job.progress(100 * number / len(species), 100 * (number + 1) / len(species))
            for block in Stack([band], grid).blocks(None, progress):
                scored = novelty.read(block.window)
                if not np.isin(scored.values, NOVELTY_CLASSES).all():
                    raise _not_classes(classes[0])
                familiar = np.zeros(block.window.shape, bool)
                familiar[scored.valid] = scored.values[0] == 0
                kept = familiar[block.valid]
                maps.write(block, number, OUTPUT=np.where(kept, block.values[0], np.nan))
                cells, masked = cells + len(kept), masked + int(np.count_nonzero(~kept))
                highest = float(block.values.max(initial=highest))
        if not cells:
            raise NicheCheckError("INPUT has no data where CLASSES lies.")
        # Another program's map has no style. Its probabilities run to 1, and raw output far below.
        ramp = sequential(0, 1 if RAW_CEILING < highest <= 1 else highest)
        outputs.style("OUTPUT", saved_style(Path(species[0].source)) or ramp_style(ramp))
        outputs.supersede("OUTPUT", species[0].source)
        counted = f"cells in {len(species)} bands" if len(species) > 1 else "cells"
        tell = job.warn if masked > cells / 2 else job.note
        tell(
            f"{masked:,} of the {cells:,} {counted} are novel and masked: {percent(masked, cells)}."
        )
        return {"MASKED_SHARE": masked / cells}


def _not_classes(band: Band) -> NicheCheckError:
    return NicheCheckError(
        f"CLASSES '{band.name}' is not a map of novelty classes from 0 to 3. Give the CLASSES "
        "output of the PURV residual map, or NOVEL of the distance novelty map. For a MESS map, "
        'first make a layer of "MESS < 0" with the raster calculator.'
    )
