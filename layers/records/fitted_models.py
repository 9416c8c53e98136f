"""Tables of models that were fitted elsewhere, such as Maxent's maxentResults.csv."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

from ...core.errors import NicheCheckError
from ...core.nulltests.critical_curve import FittedModel
from . import columns
from .tables import NothingToReadError, Table, text_of
from .vocabulary import SPECIES_NAMES

KNOWN_NAMES = (
    (*SPECIES_NAMES, ("name", "model")),
    (
        ("trainingsamples",),
        ("cells",),
        ("samplesize", "samples", "n", "size"),
        ("records", "presences"),
    ),
    (("trainingauc", "auctraining", "trainauc", "auctrain"), ("auc",)),
)
BACKGROUND_NAMES = (("backgroundpoints",),)
WANTED = "columns of name, sample size and training AUC. Choose them in the advanced parameters"


def read_fitted_models(table: Table, chosen: Sequence[str]) -> list[FittedModel]:
    """Every row. `chosen` holds the three columns' names, empty where they are to be found."""
    return table.read_one(lambda part: _read(part, chosen), operator.eq)


def _read(table: Table, chosen: Sequence[str]) -> list[FittedModel]:
    def positions(header: list[str]) -> list[Any]:
        return [columns.find_column(header, *names) for names in zip(KNOWN_NAMES, chosen)]

    with table.open(lambda row: None not in positions(row), WANTED) as (header, rows):
        at = positions(header)
        if (background := columns.find_column(header, BACKGROUND_NAMES, "")) is not None:
            at.append(background)
        cells = ([text_of(row[index]).strip() for index in at] for row in rows)
        models = [_model(*row) for row in cells if any(row)]
        if not models:
            raise NothingToReadError("there are no models below the header.")
        return models


def _model(name: str, size: str, auc: str, background: str = "") -> FittedModel:
    try:
        # The average of replicated runs can have a fractional size.
        cells, points = math.floor(columns.decimal(size)), None
        if background:
            points = columns.decimal(background)
        model = FittedModel(name, cells, columns.decimal(auc), points)
        if 0 <= model.auc <= 1 and model.cells >= 0:
            return model
    except (ValueError, OverflowError):
        pass
    raise NicheCheckError(
        f"'{name}' has the sample size {size!r} and the AUC {auc!r}. "
        "They must be a count and a number from 0 to 1."
    )
