"""What the projection report is told of a run."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..core.saved.models import SavedModels
from ..core.saved.projection import Projector
from ..core.saved.range_change import RangeChange
from .drawing import Picture


@dataclass(frozen=True)
class ScenarioResult:
    """All species in one scenario."""

    name: str
    comparable: bool
    changes: Sequence[RangeChange]
    area_km2: float
    novel_shares: Floats
    """For each species, the share of that area that is novel by MESS or PURV."""
    pictures: Mapping[tuple[str, int], Picture]
    """By kind and species."""

    def column(self, figure: str) -> Floats:
        """One figure of every species."""
        return np.array([getattr(change, figure) for change in self.changes])

    def total(self, figure: str) -> float:
        """Its sum over the species that have it."""
        return float(np.nansum(self.column(figure)))


@dataclass(frozen=True)
class ProjectionRun:
    """The settings of a projection."""

    saved: SavedModels
    projector: Projector
    threshold: str
    form: str
    novel_cells: str
    grid: str
    notes: Sequence[str]
    heartbeat: Callable[[], None]

    @property
    def novel_by(self) -> str:
        """The measures behind the novel areas."""
        has_pairs = all(rule.ranges.has_pairs for rule in self.projector.rules)
        return "MESS or PURV" if has_pairs else "MESS"

    @property
    def has_ranges(self) -> bool:
        """Whether any species has a threshold."""
        return any(threshold is not None for threshold in self.projector.thresholds)

    @property
    def subject(self) -> str:
        """The species, by name or by number."""
        species = self.projector.species
        if len(species) == 1:
            return species[0].name
        significant = all(one.significant for one in species)
        return f"{len(species):,} {'significant ' if significant else ''}species"
