"""What each shipped chain does. chains.py turns a recipe into a QGIS model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple


class Expression(NamedTuple):
    """A QGIS expression."""

    text: str


class Input(NamedTuple):
    """An input of the chain, for a parameter of another name."""

    name: str


class OutputOf(NamedTuple):
    """An output of an earlier step."""

    step: str
    output: str


@dataclass
class Step:
    """An algorithm. It takes each input of the chain that it has a parameter for."""

    algorithm: str
    outputs: dict[str, str]
    """The chain's name for an output, and the algorithm's."""
    values: dict[str, Any] = field(default_factory=dict)
    """Parameters that are set otherwise: to a constant, an Expression, an Input or an OutputOf.

    A list of those is joined into one list of layers."""
    after: str = ""
    """A step that must run first, although this one takes no output of it."""
    required: Sequence[str] = ()
    """Outputs that are optional for the algorithm but not for the chain."""


@dataclass
class Recipe:
    """The parameters for reading the inputs, and THREADS, are offered without being listed."""

    title: str
    description: str
    essential: Sequence[str]
    advanced: Sequence[str]
    steps: Sequence[Step]
    required: Sequence[str] = ()
    """Inputs that are optional for the steps but not for the chain."""
    help: dict[str, str] = field(default_factory=dict)
    """Where the steps' own help does not fit."""
    extra_inputs: Callable[[], list[Any]] = list
    """The definitions of inputs that no step has."""


MODEL = ("MIN_CELLS", "FEATURES", "REGULARIZATION", "BACKGROUND", "CELL_WEIGHTS", "SEED")
TUNING = ("TUNE", "TUNE_FEATURES", "TUNE_REGULARIZATION", "FOLDS")
TESTING = ("COLLECTION_RASTER", "BIAS_CORRECTION", "ALPHA", *TUNING, "KEEP_PREDICTORS", *MODEL)
MAP_OUTPUTS = {"SUITABILITY": "OUTPUT", "SUMMARY": "SUMMARY", "MAP_REPORT": "REPORT"}
UNBIASED = "var('Collection-bias_test_BIASED') = 0"
# In an expression, an input that a script leaves out is NULL and not its default.
CORRECTION = Expression(
    "if(parameter('BIAS_CORRECTION') IN ('none', 'collections', 'effort'), "
    f"parameter('BIAS_CORRECTION'), if({UNBIASED}, 'none', 'effort'))"
)
NULLS = Expression(
    f"CASE WHEN {CORRECTION.text} <> 'none' THEN {CORRECTION.text} "
    f"WHEN {UNBIASED} THEN 'area' ELSE 'area,collections,effort' END"
)
CORRECTION_HELP = (
    "auto corrects the tested and the mapped model for effort if the collections are biased. none "
    "is the paper's model, on the whole area. collections and effort always correct."
)


def bias_correction() -> list[Any]:
    from nichecheck.algorithms.steps import procedure

    return [procedure.bias_correction("auto")]


BIAS_TEST = Step("collectionbiastest", {"BIAS": "OUTPUT", "BIAS_REPORT": "REPORT"})
NULL_TEST = Step(
    "nullmodeltest",
    {"VERDICTS": "OUTPUT", "VERDICT_REPORT": "REPORT", "SAVED_MODELS": "SAVED_MODELS"},
    {"NULLS": NULLS, "BIAS_CORRECTION": CORRECTION},
    after="collectionbiastest",
)
PROJECTED = ("RICHNESS", "ENDEMISM", "AGREEMENT", "MAPS", "REPORT")

RECIPES = {
    "validatespecies": Recipe(
        "Validate species",
        """Runs the whole protocol of Raes & ter Steege (2007). The collection-bias test comes
        first. If the collections are biased, each species' model is corrected for collecting effort
        and tested against cells drawn by that effort; if not, it is tested against the whole area.
        Then the tested models are mapped. Give either the collections or a raster of effort.""",
        ("PREDICTORS", "OCCURRENCES", "SPECIES", "COLLECTIONS", "STUDY_AREA", "REPLICATES"),
        TESTING,
        [
            BIAS_TEST,
            NULL_TEST,
            Step("maxentmap", MAP_OUTPUTS, {"BIAS_CORRECTION": CORRECTION}, after="nullmodeltest"),
        ],
        help={"BIAS_CORRECTION": CORRECTION_HELP},
        extra_inputs=bias_correction,
    ),
    "recordstorichness": Recipe(
        "From records to richness",
        """Tests every species, and stacks those that beat chance into a map of richness. The
        collection-bias test comes first. If the collections are biased, each model is corrected for
        collecting effort. The significant models are then projected onto today's layers and any
        scenarios, which gives each range and its change in km². Give either the collections or a
        raster of effort.""",
        (
            *("PREDICTORS", "OCCURRENCES", "COLLECTIONS", "SCENARIOS", "STATIC"),
            *("STUDY_AREA", "REPLICATES"),
        ),
        ("SPECIES", "NOVEL_CELLS", "THRESHOLD", *TESTING),
        [
            BIAS_TEST,
            replace(NULL_TEST, required=("SAVED_MODELS",)),
            Step(
                "projectmodels",
                {"RANGES": "OUTPUT", **{name: name for name in PROJECTED}},
                {
                    "SAVED_MODELS": OutputOf("nullmodeltest", "SAVED_MODELS"),
                    "PREDICTORS": [Input("PREDICTORS"), Input("CATEGORICAL")],
                    "TRAINING_AREA": Input("STUDY_AREA"),
                    "SPECIES": None,
                },
            ),
        ],
        help={"BIAS_CORRECTION": CORRECTION_HELP},
        extra_inputs=bias_correction,
    ),
    "checkprojection": Recipe(
        "Check a projection",
        """Projects a model and masks where it cannot be trusted (Engler & Rödder 2012). It maps
        the suitability on the projection layers, compares them with the model's background by PURV
        and MESS, and blanks the cells that either finds novel. With a buffer above 0, run one
        species at a time, since each then has its own background.""",
        ("PREDICTORS", "PROJECTION", "OCCURRENCES", "SPECIES", "STUDY_AREA", "BUFFER_KM"),
        ("RUNS", "TEST_PERCENT", *TUNING, *MODEL),
        [
            Step("maxentmap", MAP_OUTPUTS),
            Step(
                "purvmap",
                {"PURV": "OUTPUT", "MESS": "MESS", "ZONES": "ZONES", "REPORT": "REPORT"},
                {
                    "OCCURRENCES": Expression("if(@BUFFER_KM > 0, parameter('OCCURRENCES'), NULL)"),
                    "TRAINING_AREA": Input("STUDY_AREA"),
                    "STUDY_AREA": None,
                },
                after="maxentmap",
            ),
            Step(
                "masknovel",
                {"TRUSTED": "OUTPUT", "MASKED_SHARE": "MASKED_SHARE"},
                {
                    "INPUT": OutputOf("maxentmap", "OUTPUT"),
                    "CLASSES": OutputOf("purvmap", "CLASSES"),
                },
            ),
        ],
        required=("PROJECTION",),
        help={
            "PROJECTION": "The same predictors for another time or place, on any grid.",
            "STUDY_AREA": "Only cells whose centres lie in these polygons are used. The projection "
            "is mapped whole.",
        },
    ),
}
