"""The projection report from arrays alone, so that the oldest libraries draw it too."""

import numpy as np
import pytest
from nichecheck.core.models.maxent.function import Feature, MaxentFunction
from nichecheck.core.models.model import Model, Scale
from nichecheck.core.saved.models import Predictor, SavedModels, SavedSpecies
from nichecheck.core.saved.novelty import novelty_rules
from nichecheck.core.saved.projection import Projector, Tile, pack
from nichecheck.core.saved.range_change import RangeChange, change_classes
from nichecheck.core.saved.ranges import TrainingRanges
from nichecheck.core.saved.richness import Richness
from nichecheck.reports.projection import projection_report
from nichecheck.reports.projection_figures import Derived
from nichecheck.reports.projection_run import ProjectionRun, ScenarioResult

HEAT = np.arange(100.0)


def result(projector, name, warming, baseline=None):
    tile = Tile(np.ones(100, bool), {"heat": HEAT + warming}, np.ones(100))
    found = projector.project(tile, range(2), baseline)
    richness = Richness.of(found.states)
    maps = {(kind, 0): getattr(richness, kind) for kind in ("difference", "novel")}
    maps["richness", 0] = richness.present
    for index, states in enumerate(found.states):
        maps["suitability", index] = found.suitability[index]
        maps["change", index] = change_classes(states)
    pictures = {
        key: Derived(cells.reshape(10, 10).astype(float), (0, 0, 1, 1), True)
        for key, cells in maps.items()
    }
    changes = [RangeChange.of(areas, compared=True) for areas in found.areas]
    shares = np.array([judged.novel_km2 / 100 for judged in found.novelty])
    return ScenarioResult(name, True, changes, 100, shares, pictures), pack(found.states)


@pytest.mark.parametrize(
    ("choice", "outlook"),
    [
        ("keep", "+200.0%; 83.3% of the range area lies in novel cells"),
        ("mask", "-100.0%, leaving aside 20.0% of today&#x27;s ranges as unknown"),
    ],
)
def test_a_lover_and_a_hater_of_heat(choice, outlook):
    """One has the warmest 10 cells and gains 50. The other has the coolest 40 and loses them."""
    training = TrainingRanges.of(["heat"], HEAT[None])

    def species(name, slope, threshold):
        function = MaxentFunction((Feature("linear", ("heat",), slope, 0, 100),), {"heat": (0, 99)})
        model = Model(function, Scale(4.0, 4.0), {"max_sss": threshold})
        return SavedSpecies(name, [model], training, ("heat",), 100)

    both = [species("Aus calidus", 1, 0.895), species("Aus frigidus", -1, -0.395)]
    projector = Projector(both, novelty_rules(both, choice), novel_cells=choice)
    today, baseline = result(projector, "baseline", 0)
    results = [today, *(result(projector, f"+{step}", step, baseline)[0] for step in (5, 50))]
    saved = SavedModels([Predictor("heat")], both)
    run = ProjectionRun(saved, projector, "max_sss", "cloglog", choice, "a grid", [], lambda: None)
    page = projection_report(run, results)
    assert f"with a median change of {outlook}" in page
    assert "With no dispersal" in page.partition("Species richness")[0]
    assert "The spread between the 2 scenarios" in page
