"""The rasters of a projection: their files, their styles and their pictures in the report."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.novelty.purv import CLASSES
from ...core.saved.novelty import MASKED, MEASURE, MEASURE_NAMES
from ...core.saved.projection import Projector
from ...layers.model_files import file_names
from ...layers.output.rasters import ZSTD, RasterWriter
from ...layers.output.styles import (
    CHANGE_CLASSES,
    CLASS_COLOURS,
    MEASURE_COLOURS,
    YES_NO_COLOURS,
    Ramp,
    class_style,
    ramp_style,
    sequential,
)
from ..framework.outputs import Outputs
from .scenarios import Scenario

PRESENCE_CLASSES = list(zip((0, 1), YES_NO_COLOURS, ("absent", "present")))


def novelty_classes(novel_cells: str) -> Ramp:
    """The classes of a novelty map, with those of the masking measure if it is another."""
    labels = list(CLASSES)
    if MASKED[novel_cells] == MEASURE:
        name = MEASURE_NAMES[novel_cells].removeprefix("the ")
        labels += [
            f"{name}{rest}" for rest in (" only", " and MESS", " and PURV", ", MESS and PURV")
        ]
        labels[3] = "MESS and PURV"
    return list(zip(range(len(labels)), CLASS_COLOURS + MEASURE_COLOURS, labels))


class MapFolder:
    """The files of MAPS. Each scenario's are claimed before the work, and opened in its turn."""

    def __init__(
        self,
        outputs: Outputs,
        scenarios: Sequence[Scenario],
        projector: Projector,
        novel_cells: str,
    ) -> None:
        self._outputs, self._files = outputs, dict[str, dict[str, str]]()
        self._species = [species.name for species in projector.species]
        self.shared_novelty = len(set(projector.rules)) == 1
        """Whether one band serves all species."""
        self._classes = {
            "suitability": (),
            "novelty": novelty_classes(novel_cells),
            "change": CHANGE_CLASSES,
            "presence": PRESENCE_CLASSES,
        }
        if "MAPS" not in outputs:
            return
        stems = file_names(scenario.name for scenario in scenarios)
        for scenario, stem in zip(scenarios, stems):
            kinds = ["suitability", "novelty"]
            if any(threshold is not None for threshold in projector.thresholds):
                compared = scenario.comparable and scenario is not scenarios[0]
                kinds.append("change" if compared else "presence")
            paths = {kind: outputs.folder("MAPS") / f"{stem}_{kind}.tif" for kind in kinds}
            for path in paths.values():
                outputs.file(path)
            self._files[scenario.name] = {kind: str(path) for kind, path in paths.items()}

    def open(self, scenario: Scenario) -> dict[str, RasterWriter]:
        """By kind of map. There are none if MAPS is not wanted."""
        writers = {}
        for kind, name in self._files.get(scenario.name, {}).items():
            bands = ["novelty"] if kind == "novelty" and self.shared_novelty else self._species
            classes = self._classes[kind]
            writers[kind] = self._outputs.raster(
                name,
                scenario.grid,
                scenario.extent,
                bands,
                "uint8" if classes else "float32",
                classes,
                ZSTD,
            )
            if classes:
                self._outputs.style(name, class_style(classes))
        return writers

    def style_suitability(self, highest: float) -> None:
        """One scale for all scenarios."""
        for files in self._files.values():
            self._outputs.style(files["suitability"], ramp_style(sequential(0, highest)))
