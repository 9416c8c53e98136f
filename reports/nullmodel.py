"""The report of the null-model AUC test."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..core.arrays import Floats
from ..core.models.study import OK
from ..core.nulltests.critical_curve import CurvePoint
from ..core.nulltests.nulls import NULLS
from ..core.nulltests.significance import replicates_for_q
from ..core.nulltests.simulation import Experiment
from ..core.nulltests.species import SpeciesResult
from . import null_figures, odmap
from .collinearity import add_correlated_pairs
from .data_words import Modelled
from .drawing import Picture
from .methods import Run, fold_words, kept_predictors, model_sentences, null_sentences, which_model
from .page import Page
from .species_tables import add_species_table

PICTURED_SPECIES = 12
PICTURED_SETS = 30


def null_model_report(
    run: Run,
    replicates: int,
    alpha: float,
    experiment: Experiment,
    results: Sequence[SpeciesResult],
    distances: Mapping[str, tuple[Floats, Floats]],
    area: Picture,
    records: Floats | None = None,
) -> str:
    """The whole page. `distances` are those of `clustering`, by species.

    `records` has the x and y of the cells on the `area`, if there is one species.
    """
    nulls = experiment.nulls
    title = experiment.measured.title
    verdict = _verdict(results, experiment, replicates, alpha)
    page = Page("Null-model AUC test", verdict, run.notes)
    page.paragraph(
        f"{which_model(run.study)} {_advice(experiment, 'collections' in run.pool_sizes)}"
    )
    add_correlated_pairs(page, run.correlated)
    compared = [species for species in results if species.nulls]
    if len(compared) > 1:
        _add_by_cells(page, compared, title)
    null_figures.add_verdicts(page, results, nulls, experiment.measured)
    if run.study.method.tuning or run.study.method.keep_predictors:
        _add_settings(page, run, results)
    if compared:
        _add_histograms(page, run, compared, title)
    if distances:
        page.heading("How well the spatial null keeps the clustering")
        page.paragraph(
            f"The band holds 90% of the first {min(PICTURED_SETS, replicates)} null sets that were "
            "tested. The species' line should follow it."
        )
        page.gallery((null_figures.distances(*pair), name) for name, pair in distances.items())
    null_figures.add_area_map(page, run, area, records)

    species = [Modelled(one.name, one.cells, one.model) for one in results if one.observed]
    statistic, test = _statistic(run, experiment, species), _test(experiment, replicates, alpha)
    test += " q-values follow the Benjamini-Hochberg procedure." if len(results) > 1 else ""
    answers = {
        "Model objective": "Inference: whether a model is better than chance.",
        "Workflow": f"Each species' model was compared with models of random cells. {test}",
        "Performance statistics": f"{statistic} {verdict}",
    }
    if experiment.measured.validates:
        answers["Data partitioning"] = f"Validation used {fold_words(run.study.method, species)}."
    if "spatial" in nulls:
        answers["Non-independence"] = "The 'spatial' null kept each species' clustering."
    text = f"{model_sentences(run, species)} {statistic} {test}"
    return odmap.finish(page, run, species, text, answers)


def _verdict(
    results: Sequence[SpeciesResult], experiment: Experiment, replicates: int, alpha: float
) -> str:
    tested, nulls = [species for species in results if species.status == OK], experiment.nulls
    chance = NULLS[nulls[-1]].chance
    if len(results) == 1:
        (species,) = results
        if not tested:
            return f"{species.name} could not be tested ({species.status})."
        return (
            f"The model of {species.name} is {'' if species.significant else 'not '}significantly "
            f"better than models of {chance}: "
            f"its {experiment.measured.title} is {species.statistic:.3f}, "
            f"and {species.nulls[nulls[-1]].critical:.3f} must be exceeded "
            f"(p = {species.p_value:.3g})."
        )
    if not tested:
        return f"None of the {len(results):,} species could be tested."
    significant = sum(bool(species.significant) for species in tested)
    text = (
        f"{significant:,} of the {len(tested):,} species tested have "
        f"a model that is significantly better than models of {chance} "
        f"(p ≤ {alpha:g}). {q_sentences(tested, replicates, alpha)}"
    )
    if len(nulls) > 1:
        easier = sum(
            species.nulls[nulls[0]].p_value <= alpha
            for species in tested
            if nulls[0] in species.nulls
        )
        text += f" Against {NULLS[nulls[0]].chance}, {easier:,} would pass."
    if len(tested) < len(results):
        text += f" {len(results) - len(tested):,} more could not be tested."
    return text


def q_sentences(tested: Sequence[SpeciesResult], replicates: int, alpha: float) -> str:
    """How many verdicts survive the number of tests, and whether any could."""
    discovered = sum((species.q_value or 1) <= alpha for species in tested)
    text = (
        f"Chance alone would give about {alpha * len(tested):.1f}, and {discovered:,} "
        f"{'remains' if discovered == 1 else 'remain'} once the number of tests is allowed for "
        f"(q ≤ {alpha:g})."
    )
    if not discovered and (needed := replicates_for_q(len(tested), alpha)) > replicates:
        text += (
            f" With {replicates:,} replicates, no species can reach that q on its own: "
            f"that takes {needed:,}."
        )
    return text


def _advice(experiment: Experiment, has_collections: bool) -> str:
    if not has_collections:
        return (
            "No collections were given, so this test does not allow for where collectors went. "
            "Biased collecting alone can make a species significant."
        )
    if experiment.study.correction != "none":
        return "To map these very models, give the distribution map the same settings."
    return (
        "With BIAS_CORRECTION set to 'effort', the test would judge the corrected model, which is "
        "the one that the distribution map fits when it is given collections. That test asks "
        "whether a model explains the records better than collecting alone. In simulations it "
        "finds about twice as many broad niches as the test here, with no more false positives."
    )


def _add_settings(page: Page, run: Run, results: Sequence[SpeciesResult]) -> None:
    page.heading("Chosen settings")
    page.paragraph("These are for each species' model of all its cells.")
    rows = [
        (
            species.name,
            model.features,
            f"{model.regularization:g}",
            kept_predictors(run, model),
        )
        for species in null_figures.by_significance(results)
        if (model := species.model)
    ]
    add_species_table(page, ["Species", "Features", "Multiplier", "Predictors"], rows)


def _add_by_cells(page: Page, results: Sequence[SpeciesResult], title: str) -> None:
    points = [
        CurvePoint(null, species.cells, "", result.sets, result.critical)
        for species in results
        for null, result in species.nulls.items()
    ]
    page.heading(f"{title[0].upper()}{title[1:]} against number of cells")
    page.figure(
        null_figures.by_cells(results, points, title),
        f"Each species (circles), and the {title} that it must exceed under each null (dashes).",
    )


def _add_histograms(page: Page, run: Run, results: Sequence[SpeciesResult], title: str) -> None:
    def histogram(species: SpeciesResult, width: float = 3.6) -> tuple[bytes, str]:
        run.heartbeat()
        nulls = {null: (one.sets.deciding, one.critical) for null, one in species.nulls.items()}
        value = species.statistic or 0
        caption = f"{species.name}: {species.cells} cells, {title} {value:.3f}, {species.verdict}."
        return null_figures.histograms(nulls, value, width, title), caption

    results = null_figures.by_significance(results)
    page.heading("Null distributions")
    page.paragraph(
        f"The red line is the species' {title}, and the dotted lines are the critical values."
        + (
            f" The {PICTURED_SPECIES} species with the lowest p are shown."
            if len(results) > PICTURED_SPECIES
            else ""
        )
    )
    if len(results) == 1:
        page.figure(*histogram(results[0], 5.5))
    else:
        page.gallery(map(histogram, results[:PICTURED_SPECIES]))


def _statistic(run: Run, experiment: Experiment, species: Sequence[Modelled]) -> str:
    method = run.study.method
    statistic = {
        "training": "The test statistic was the training AUC of presences against the background.",
        "gain": "The test statistic was the regularised training gain.",
        "withheld": (
            f"The test statistic was the mean validation AUC over {fold_words(method, species)} "
            "(after Bohl et al. 2019, but with every null set split and scored on its own cells). "
            "Omission at the 10th percentile and the continuous Boyce index were tested likewise."
        ),
    }[experiment.statistic]
    if method.tuning or method.keep_predictors or run.study.buffers:
        where = " and within each training fold" if experiment.measured.validates else ""
        statistic += f" The whole procedure was repeated for every null set{where}."
    return statistic


def _test(experiment: Experiment, replicates: int, alpha: float) -> str:
    nulls = experiment.nulls
    decides = (
        f"The '{nulls[-1]}' null, with a pool of {experiment.pools[nulls[-1]].size:,} cells, "
        "decided."
    )
    return f"{null_sentences(replicates, alpha, nulls)} {decides}"
