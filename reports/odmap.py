"""A run in the order of the ODMAP protocol (Zurell et al. 2020), which ends a model's report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..core.models.collinearity import STRONG
from . import methods
from .data_words import Modelled, listed, sample_size, taxa
from .methods import Run
from .page import END, Page, table_html, tag
from .references import cited_in

MOST_NAMES = 300
NONE = "None."
ELEMENTS = {
    "Overview": {
        "Authorship": "title, authors, contact and link",
        "Model objective": "the question of the study",
        "Focal taxon": "",
        "Location": "the name of the study area",
        "Scale of analysis": "the period, and the kind of boundary",
        "Biodiversity data type": "the kind of observation",
        "Predictor types": "such as climatic, topographic or edaphic",
        "Hypotheses": "how the predictors are thought to limit the species",
        "Assumptions": "such as equilibrium with the environment",
        "Algorithms": "",
        "Workflow": "",
        "Software": "where the data can be had",
    },
    "Data": {
        "Biodiversity data": "sources, dates, taxonomic reference and earlier cleaning",
        "Background data": "",
        "Data partitioning": "",
        "Predictor variables": "sources, period and processing",
        "Transfer data": "",
    },
    "Model": {
        "Variable pre-selection": "why these predictors were offered",
        "Multicollinearity": "",
        "Model settings": "",
        "Model estimates": "",
        "Model selection and averaging": "",
        "Non-independence": "any thinning of the records",
        "Threshold selection": "",
    },
    "Assessment": {
        "Performance statistics": "",
        "Plausibility check": "whether the results make ecological sense",
    },
    "Prediction": {"Prediction output": "", "Uncertainty quantification": ""},
}
"""By section, the protocol's subsections, each with what only the author can add to it."""


def for_the_author(question: str) -> str:
    """A gap to be filled in."""
    return f"[To add: {question}.]"


def finish(
    page: Page, run: Run, species: Sequence[Modelled], text: str, answers: Mapping[str, str]
) -> str:
    """The whole page, with its methods `text`. The `answers` replace those that any run gives."""
    known, rows = {**_answers(run, species), **answers}, []
    for section, elements in ELEMENTS.items():
        for number, (element, question) in enumerate(elements.items()):
            answer = f"{known.get(element, '')} {for_the_author(question) if question else ''}"
            rows.append(("" if number else section, element, answer.strip() or "Not in this run."))
    guide = (
        "The rows follow the ODMAP protocol (Zurell et al. 2020), which many journals ask for. "
        "What only you know is left open in square brackets."
    )
    report = page.finish(text, cited_in(f"{text} {guide}")).removesuffix(END)
    table = table_html(["Section", "Element", "This run"], rows)
    return "\n".join([report, tag("h2", "ODMAP protocol"), tag("p", guide), table, END])


def _answers(run: Run, species: Sequence[Modelled]) -> dict[str, str]:
    method, ground = run.study.method, run.ground
    answers = {
        "Scale of analysis": f"{ground.extent}, at a resolution of {ground.resolution}.",
        "Biodiversity data type": "Presence-only records.",
        "Algorithms": f"Fitted with {methods.engine_words(method)}.",
        "Software": f"{methods.software()} in QGIS. The command below repeats the run.",
        "Background data": f"The background was {methods.background_words(run)}.",
        "Data partitioning": "All cells were used for training.",
        "Predictor variables": f"{methods.predictor_names(run.study)}.",
        "Variable pre-selection": methods.selection_sentence(method),
        "Multicollinearity": _multicollinearity(run),
        "Model settings": (
            f"{methods.settings_sentence(method, species)} The random seed was {method.seed}."
        ),
        "Model selection and averaging": methods.tuning_sentence(method, species) or NONE,
        "Non-independence": "Records counted once per cell.",
    }
    if method.validates and methods.tuning_sentence(method):
        answers["Data partitioning"] = f"Tuning used {methods.fold_words(method, species)}."
    if species:
        answers["Focal taxon"] = f"{taxa(species)}."
        names = listed((one.name for one in species), MOST_NAMES)
        answers["Biodiversity data"] = f"{names}: {sample_size(species, run.records)}."
    return answers


def _multicollinearity(run: Run) -> str:
    limit = f"|r| above {STRONG:g} over the background"
    if not run.correlated:
        return f"No pair of continuous predictors had {limit}."
    pairs = [f"{pair.first} with {pair.second} ({pair.r:.2f})" for pair in run.correlated]
    return f"These had {limit}: {listed(pairs, 10)}. {for_the_author('why they were kept')}"
