"""A chain lets the user follow whatever its steps' errors advise."""

import numpy as np
import pytest
from chains import reading_parameters
from harness import CHECKOUT
from qgis.core import QgsProcessingModelAlgorithm
from support import (
    PROJECTION_OUTPUTS,
    VALIDATION_OUTPUTS,
    by_species,
    climate,
    read,
    rows,
    run,
    two_species,
    write,
    write_text,
)

FILES = {path.stem: path for path in CHECKOUT.glob("algorithms/models/*.model3")}


@pytest.mark.parametrize("name", FILES)
def test_a_chain_passes_on_every_reading_parameter_of_its_steps(name):
    model = QgsProcessingModelAlgorithm()
    model.fromFile(str(FILES[name]))
    assert model.validate() == (True, []), "run make chains"
    reading = reading_parameters({given.name() for given in model.parameterDefinitions()})
    assert {"PRESENCE_FIELD", "CATEGORICAL_BANDS"} < set(reading)
    for child in model.childAlgorithms().values():
        passed = {key: parts[0].parameterName() for key, parts in child.parameterSources().items()}
        taken = filter(child.algorithm().parameterDefinition, reading)
        assert [key for key in taken if passed.get(key) != key] == [], "run make chains"


def test_validate_species_takes_the_presence_columns_of_both_tables(small):
    lines = [f"{name},{x},{y},{int(i % 4 > 0)}" for i, (name, x, y) in enumerate(two_species())]
    table = write_text("survey.csv", "\n".join(["species,lon,lat,result", *lines]))
    others = [f"x,{10.05 + i % 39 / 10},{49.95 - i % 29 / 10},{i % 2}" for i in range(400)]
    results = run(
        "validatespecies",
        **small | {"OCCURRENCES": table},
        **dict.fromkeys(VALIDATION_OUTPUTS, "TEMPORARY_OUTPUT"),
        COLLECTIONS=write_text("all.csv", "\n".join(["species,lon,lat,result", *others])),
        PRESENCE_FIELD="result",
        COLLECTIONS_PRESENCE_FIELD="result",
        REPLICATES=19,
    )
    verdicts = by_species(results["nullmodeltest:VERDICTS"])
    assert [row["cells"] for row in verdicts.values()] == [12, 9]


def test_check_a_projection_takes_partners_and_gives_the_masked_share(small):
    results = run(
        "checkprojection",
        **small,
        **dict.fromkeys(PROJECTION_OUTPUTS, "TEMPORARY_OUTPUT"),
        PROJECTION=[write(f"{name}.tif", values) for name, values in zip("xyz", climate(1))],
        PARTNERS="a=x, b=y, c=z",
    )
    share = np.isnan(read(results["masknovel:TRUSTED"])).mean()
    assert 0 < results["masknovel:MASKED_SHARE"] == pytest.approx(share)


@pytest.mark.parametrize("with_soil", [True, False])
def test_from_records_to_richness_stacks_the_models_that_it_found_significant(
    island, example, with_soil
):
    given = example | {"COLLECTIONS": island / "collections.csv"}
    futures = {}
    if with_soil:
        given["CATEGORICAL"] = [island / "soil.tif"]
        futures = {"SCENARIOS": sorted(island.glob("future*/*.tif")), "STATIC": "soil"}
    outputs = ["collectionbiastest:BIAS", "nullmodeltest:VERDICTS", "nullmodeltest:SAVED_MODELS"]
    outputs += ["projectmodels:RANGES", "projectmodels:RICHNESS"]
    temporary = dict.fromkeys(outputs, "TEMPORARY_OUTPUT")
    results = run("recordstorichness", **given, **futures, **temporary, REPLICATES=99)

    verdicts = rows(results["nullmodeltest:VERDICTS"])
    significant = [row["species"] for row in verdicts if row["significant"]]
    assert "Exemplum montanum" in significant
    assert "Exemplum viarum" not in significant
    scenarios = ["baseline", "future", "future_hot"] if with_soil else ["baseline"]
    assert [(row["species"], row["scenario"]) for row in rows(results["projectmodels:RANGES"])] == [
        (species, scenario) for species in significant for scenario in scenarios
    ]
    run("maxentmap", **given, SPECIES=";".join(significant), BINARY="present.tif")
    richness = read(results["projectmodels:RICHNESS"])
    np.testing.assert_array_equal(
        richness[0] if with_soil else richness, read("present.tif").sum(0)
    )
