"""The sizes past which a run is refused at once, rather than left to exhaust the machine."""

from __future__ import annotations

from dataclasses import dataclass

from .errors import NicheCheckError


@dataclass(frozen=True)
class Limit:
    """The most there may be of something, and what to do about more."""

    most: int
    what: str
    remedy: str

    def check(self, count: int) -> None:
        """Raise if the count is past the limit."""
        if count > self.most:
            raise NicheCheckError(
                f"Too many {self.what}: {count:,}, and the limit is {self.most:,}. {self.remedy}"
            )


PREDICTORS = Limit(200, "predictors", "Choose the layers or bands that matter for the species.")
CLASSES = Limit(
    500,
    "classes in the categorical layers",
    "Merge classes, or move a layer of measurements from CATEGORICAL to PREDICTORS.",
)
REPLICATES = Limit(99_999, "replicates", "Lower REPLICATES.")
BACKGROUND = Limit(200_000, "background cells", "Lower BACKGROUND.")
RECORDS = Limit(10_000_000, "records", "Filter the records to the study area or split the file.")
SET_CELLS = Limit(100_000, "cells in one set", "Thin the records or use coarser layers.")
JACKKNIFE_CELLS = Limit(200, "cells for jackknife folds", "Choose other FOLDS, or fewer SPECIES.")
CANDIDATES = Limit(1_000, "candidates to tune", "Give fewer TUNE_FEATURES or TUNE_REGULARIZATION.")
PRODUCT_VALUES = Limit(
    100_000_000,
    "product features times background cells",
    "Use fewer predictors, a smaller BACKGROUND, or FEATURES without 'p'.",
)
POOL_CELLS = 1_000_000
"""A larger pool is stood in for by a sample of this size."""
SPATIAL_POOL = Limit(
    POOL_CELLS,
    "cells for the spatial null",
    "Narrow STUDY_AREA, give COLLECTIONS, or use coarser layers.",
)
BUFFERED_POOL = Limit(
    POOL_CELLS,
    "cells for null sets with buffers",
    "Narrow STUDY_AREA, set BIAS_CORRECTION, or use coarser layers.",
)
MAPPED_MODELS = Limit(20_000, "species times RUNS", "Map fewer species at a time, or lower RUNS.")
RESPONSE_CURVES = Limit(
    100_000, "species times predictors for RESPONSES", "Choose fewer SPECIES, or leave it empty."
)
SCENARIOS = Limit(200, "scenarios", "Project onto fewer at a time.")
TRAINING_VALUES = Limit(
    12_000_000,
    "training cells times predictors, over the models' novelty measures",
    "Project fewer SPECIES at a time, or set NOVEL_CELLS to 'mask'.",
)
