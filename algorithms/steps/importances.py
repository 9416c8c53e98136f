"""The importance of each predictor in saved models, as weights for a distance."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Floats
from ...core.errors import NicheCheckError
from ...core.saved.models import mean_importance
from ...layers.rasters.pairing import pair_layers
from ...layers.rasters.stack import Stack
from ..framework.job import Job
from . import saved_models


def read(job: Job, stack: Stack) -> Floats:
    """The mean importance of each continuous predictor of the stack. One that no model has is 0."""
    saved = saved_models.read(job)
    chosen = saved_models.named_species(job, saved) or saved.worth_projecting() or saved.species
    species = [one for one in chosen if one.importance]
    importance = mean_importance(species)
    if not species:
        raise NicheCheckError(
            "SAVED_MODELS has no importances for the chosen species. Save the models from the "
            "Maxent distribution map, or leave SAVED_MODELS empty to weight all predictors alike."
        )
    classes = {predictor.name for predictor in saved.predictors if predictor.categorical}
    used = [name for name in importance if importance[name] > 0 and name not in classes]
    if not used:
        raise NicheCheckError(
            "No continuous predictor has any importance in SAVED_MODELS, so there is no distance "
            "to weight. Leave SAVED_MODELS empty."
        )
    continuous = stack.names[: len(stack.names) - len(stack.categorical)]
    try:
        positions = pair_layers(used, continuous)
    except NicheCheckError:
        raise NicheCheckError(
            f"The saved models depend on {', '.join(used)}, but PREDICTORS has "
            f"{', '.join(continuous)}. Give the layers that the models were fitted on, under the "
            "same names."
        ) from None
    weights = np.zeros(len(continuous))
    weights[positions] = [importance[name] for name in used]
    if len(species) > 1:
        job.warn(
            f"The weights are the mean importances of {len(species)} species. For one model's own "
            "area of applicability, set SPECIES."
        )
    else:
        job.note(f"The weights are the importances in the model of {species[0].name}.")
    return weights
