"""The methods paragraph of the projection report."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..core.saved.novelty import MEASURE_NAMES
from .methods import CORRECTION_WORDS, RULE_WORDS, software
from .projection_run import ProjectionRun, ScenarioResult

THRESHOLD_WORDS = {
    "max_sss": "the threshold that maximises the sum of training sensitivity and specificity",
    "p10_presence": "the 10th percentile of the training presences",
    "min_presence": "the lowest training presence",
}
MEASURE_SOURCES = {
    "exdet": " (Mesgaran et al. 2014)",
    "mop": " (Owens et al. 2013)",
    "shape": " (Velazco et al. 2024)",
    "aoa": " (Meyer & Pebesma 2021)",
}


def methods_paragraph(run: ProjectionRun, results: Sequence[ScenarioResult]) -> str:
    """How the models were fitted, as far as their file says, and how they were projected."""
    species = run.projector.species
    used = {name for one in species for name in one.predictors}
    predictors = [
        f"{one.name} (categorical)" if one.categorical else one.name
        for one in run.saved.predictors
        if one.name in used
    ]
    maker = run.saved.made_by or "NicheCheck"
    sentences = [
        f"Maxent models (Phillips et al. 2006) of {run.subject} were fitted in {maker} on "
        f"{_listed(predictors)}{_fitted_with(run)}."
    ]
    sentences += _procedure(run)
    if all(one.significant for one in species):
        sentences.append("Each had passed a null-model test (Raes & ter Steege 2007).")
    others = [f"'{result.name}'" for result in results[1:]]
    onto = f" and onto the scenario{'s' if others[1:] else ''} {_listed(others)}" if others else ""
    sentences.append(
        f"They were projected in {software()}, with clamping, onto the baseline ({run.grid}){onto}."
    )
    if (runs := max(len(one.runs) for one in species)) > 1:
        sentences.append(f"Suitability and thresholds were means over a species' {runs} runs.")
    if run.has_ranges:
        sentences.append(
            f"A species counted as present where its {run.form} suitability reached "
            f"{THRESHOLD_WORDS[run.threshold]}. Areas are ground areas, and richness is the sum of "
            "the binary maps."
        )
    if run.has_ranges and others:
        sentences.append("Range change is given with unlimited dispersal and with none.")
    purv = " and PURV (Engler & Rödder 2012)" if "PURV" in run.novel_by else ""
    sentences.append(f"Novel cells were found with MESS (Elith et al. 2010){purv}.")
    if run.projector.masks:
        measure = run.novel_by if run.novel_cells == "mask" else MEASURE_NAMES[run.novel_cells]
        sentences.append(
            f"Cells that were novel by {measure}{MEASURE_SOURCES.get(run.novel_cells, '')} counted "
            "as unknown, and so as neither range, gain nor loss."
        )
    return " ".join(sentences)


def _fitted_with(run: ProjectionRun) -> str:
    cells = [one.cells for one in run.projector.species if one.cells]
    if not cells:
        return ""
    span = f"{min(cells):,}" if min(cells) == max(cells) else f"{min(cells):,} to {max(cells):,}"
    return f", from {span} presence cells{' each' if cells[1:] else ''}"


def _procedure(run: ProjectionRun) -> list[str]:
    settings, sentences = run.saved.settings, []
    features, multipliers = (
        sorted({str(one.settings[key]) for one in run.projector.species if key in one.settings})
        for key in ("features", "regularization")
    )
    if features and multipliers:
        rule = RULE_WORDS.get(str(settings.get("TUNE")))
        sentences.append(
            f"The feature classes were {_listed(map(str.upper, features), 'or')} and the "
            f"regularization multiplier was {_listed(multipliers, 'or')}"
            + (f", chosen by {rule}." if rule else ".")
        )
    if correction := CORRECTION_WORDS.get(str(settings.get("BIAS_CORRECTION"))):
        source = "" if settings["BIAS_CORRECTION"] == "none" else " (Phillips et al. 2009)"
        sentences.append(f"The models were {correction}{source}.")
    if km := settings.get("BUFFER_KM"):
        sentences.append(f"Each species' background lay within {km} km of its cells.")
    if kept := settings.get("KEEP_PREDICTORS"):
        sentences.append(f"Each model kept its {kept} most important predictors.")
    return sentences


def _listed(names: Iterable[str], word: str = "and") -> str:
    *first, last = names
    return f"{', '.join(first)} {word} {last}" if first else last
