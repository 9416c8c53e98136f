"""The parameters that several algorithms have."""

from __future__ import annotations

from ..core.pairing import PAIRINGS
from ..core.study import ENGINES
from . import parameters as p
from .parameters import Definition


def predictors() -> Definition:
    return p.layers(
        "PREDICTORS",
        "Predictors",
        "Raster layers on one grid, such as climate. Each band is a continuous predictor. "
        "Only cells with data in every layer are used.",
    )


def categorical(help_: str = "") -> Definition:
    return p.layers(
        "CATEGORICAL",
        "Categorical predictors",
        f"Raster layers of class codes, such as soil or land cover.{help_}",
        optional=True,
    )


def study_area(help_: str = "") -> Definition:
    return p.polygons(
        "STUDY_AREA",
        "Study area",
        f"Only cells whose centres lie in these polygons are used.{help_}",
    )


def occurrences(
    help_: str = "The records of one or many species.", *, optional: bool = False
) -> Definition:
    return p.table(
        "OCCURRENCES",
        "Occurrences",
        f"{help_} A point layer, or a table or text file with coordinate columns.",
        optional=optional,
    )


def species() -> Definition:
    return p.text(
        "SPECIES", "Species to run", "Names with semicolons between them. Empty means all."
    )


def record_fields(parent: str = "OCCURRENCES", prefix: str = "") -> list[Definition]:
    """The columns and the CRS of a records parameter."""
    of = parent.capitalize()
    return [
        p.field(
            f"{prefix}SPECIES_FIELD",
            f"{of}: species column",
            "By default a column named species, else scientificName, in any case. "
            "With no such column all records are one species.",
            parent,
        ),
        *(
            p.field(
                f"{prefix}{axis}_FIELD",
                f"{of}: {axis.lower()} column",
                f"The {word}. By default the layer's points, or a column with a usual name.",
                parent,
            )
            for axis, word in (("X", "longitude or easting"), ("Y", "latitude or northing"))
        ),
        p.crs(
            f"{prefix}CRS",
            f"{of}: CRS",
            "The CRS of the coordinates. By default the layer's own; failing that, WGS 84 if they "
            "can only be degrees, else that of the predictors.",
        ),
    ]


def collections() -> Definition:
    return p.table(
        "COLLECTIONS",
        "Collections of the target group",
        "All records of the species that collectors would have taken alongside, "
        "such as all plants. "
        "They show where collectors went. A point layer, a table or a text file.",
        optional=True,
    )


def collection_raster() -> Definition:
    return p.raster(
        "COLLECTION_RASTER",
        "Or a raster of collection effort",
        "In place of collections: cells above 0 were visited, and their values are the effort.",
        optional=True,
    )


def collection_fields() -> list[Definition]:
    return record_fields("COLLECTIONS", "COLLECTIONS_")


def nulls(words: tuple[str, ...]) -> Definition:
    spatial = " spatial: sets clustered like the species." * ("spatial" in words)
    return p.choice(
        "NULLS",
        "Null models",
        "Where random cells come from. area: anywhere. collections: the collection cells. effort: "
        f"those, in proportion to the species recorded in each.{spatial} The last of these that "
        "is run decides. By default area, and with collections also collections and effort.",
        words,
        several=True,
    )


def replicates() -> Definition:
    return p.number("REPLICATES", "Replicates", "Random sets per null distribution.", 999, 1)


def alpha() -> Definition:
    return p.number(
        "ALPHA",
        "Significance level",
        "One-sided. A p-value at or below it is significant.",
        0.05,
        0,
        1,
    )


def min_cells() -> Definition:
    return p.number(
        "MIN_CELLS",
        "Fewest cells",
        "A species with fewer gets a row that says so, and no model.",
        5,
        2,
    )


def engine() -> Definition:
    return p.choice(
        "ENGINE",
        "Modelling method",
        "maxent is built in, and by far the fastest. elapid needs the Python package elapid; "
        "logistic, randomforest and boosting need scikit-learn.",
        ENGINES,
    )


def model_settings() -> list[Definition]:
    return [
        p.text(
            "FEATURES",
            "Feature classes",
            "Letters out of lqhpt: linear, quadratic, hinge, product, threshold. auto is linear "
            "below 10 cells, adds quadratic from 10 and hinge from 15.",
            "auto",
        ),
        p.number(
            "REGULARIZATION", "Regularization multiplier", "Higher gives smoother models.", 1.0, 0
        ),
        p.number(
            "BACKGROUND",
            "Background cells",
            "A larger study area is sampled down to this many.",
            10_000,
            10,
        ),
        seed(),
    ]


def seed() -> Definition:
    return p.number(
        "SEED", "Random seed", "The same data, settings and seed give the same numbers.", 1, 0
    )


def projection() -> Definition:
    return p.layers(
        "PROJECTION",
        "Projection layers",
        "The same predictors for another time or place, on any grid. "
        "By default the predictors themselves.",
        optional=True,
    )


def pair_by() -> Definition:
    return p.choice(
        "PAIR_BY",
        "Pair projection layers by",
        "name finds each predictor's partner even if it is spelt another way, such as bio1 and "
        "bio_01_2070. order takes both lists as they stand, with categorical layers last.",
        PAIRINGS,
    )


def encoding() -> Definition:
    return p.text(
        "ENCODING",
        "Encoding of text files",
        "Such as windows-1252, for species names with accents in a file that is not Unicode.",
    )


def warp() -> Definition:
    return p.flag(
        "WARP",
        "Resample layers that are on another grid",
        "By nearest neighbour, to the grid that most layers share, else to the coarsest. "
        "Otherwise such a layer is an error.",
    )


def threads() -> Definition:
    return p.number(
        "THREADS",
        "Threads",
        "0 means every core that QGIS allows. The results are the same.",
        0,
        0,
        1024,
    )


def reading_and_threads() -> list[Definition]:
    return [encoding(), warp(), threads()]


def null_values() -> Definition:
    return p.table_output("NULL_VALUES", "Null values", "The AUC of every random set.")
