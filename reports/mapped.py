"""What the report of a distribution map is told of the maps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..core.arrays import Floats
from ..core.models.distribution import Protocol
from ..core.models.refits import Jackknife
from ..core.models.responses import Response
from ..core.models.species import SpeciesModel
from .data_words import Ground
from .drawing import Picture

DETAILED_SPECIES = 6
THRESHOLD_WORDS = {
    "min_presence": "minimum training presence",
    "p10_presence": "10th percentile training presence",
    "max_sss": "maximum sensitivity plus specificity",
}


@dataclass(frozen=True)
class NovelCells:
    """The cells that MESS or PURV calls novel to one species' model."""

    picture: Picture
    """0 where a cell is familiar, 1 if novel by MESS only, 2 by PURV only, 3 by both."""
    share: float
    share_of_range: float | None
    """None if the species is present nowhere."""


@dataclass(frozen=True)
class Mapped:
    """The species on one set of layers. Only the detailed species have pictures and novelty."""

    ground: Ground
    cells: int
    present_shares: Mapping[str, float]
    pictures: Mapping[str, Picture]
    novelty: Mapping[str, NovelCells]


@dataclass(frozen=True)
class Scenario:
    """Layers of another time or place."""

    name: str
    mapped: Mapped
    one_novelty: bool
    """Whether the same cells are novel to every species."""


@dataclass(frozen=True)
class MapResults:
    """All that was found for the species of one run."""

    protocol: Protocol
    threshold: str
    species: Sequence[SpeciesModel]
    today: Mapped
    scenario: Scenario | None
    records: Mapping[str, Floats]
    """For each detailed species, the (cells, 2) x and y of its cells."""
    responses: Mapping[str, Sequence[Response]]
    jackknives: Mapping[str, Jackknife]
    with_coefficients: bool = False

    @property
    def fitted(self) -> list[SpeciesModel]:
        """The species with a map."""
        return [model for model in self.species if model.distribution]


def detailed_species(species: Sequence[SpeciesModel]) -> list[str]:
    """Those that get figures, which are slow to draw: the few with the most cells."""
    fitted = [model for model in species if model.distribution]
    return [model.name for model in sorted(fitted, key=lambda model: -model.cells)][
        :DETAILED_SPECIES
    ]
