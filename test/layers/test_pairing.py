"""Pairing projection layers with predictors by their names."""

import pytest
from nichecheck.core import NicheCheckError
from nichecheck.layers.rasters.pairing import pair_layers


@pytest.mark.parametrize(
    ("training", "projection", "partners"),
    [
        ("bio1 bio10 bio11", "bio_11 bio_01 bio_10", [1, 2, 0]),
        ("wc2.1_30s_bio_1 wc2.1_30s_bio_12 wc2.1_30s_elev", "alt bio12_2070 bio1_2070", [2, 1, 0]),
        (
            "CHELSA_bio10_01 CHELSA_bio10_10",
            "CHELSA_bio10_2041-2070_ssp585 CHELSA_bio1_2041-2070_ssp585",
            [1, 0],
        ),
        ("bio1 bio12", "cc85bi7012 cc85bi701", [1, 0]),
        ("rain heat soil", "soil heat_2070 rain_2070", [2, 1, 0]),
        ("now_tmin_1 now_tmax_1", "lgm_tmax_1 lgm_tmin_1", [1, 0]),
    ],
)
def test_layers_are_paired_by_name(training, projection, partners):
    assert pair_layers(training.split(), projection.split()) == partners


@pytest.mark.parametrize(
    ("training", "projection"),
    [
        ("bio1 bio2", "bio10 bio2"),
        ("bio1 bio2", "bio1_2050 bio1_2070 bio2_2050"),
        ("tmin_1 tmin_2", "tmax_1 tmax_2"),
        ("rain", "heat"),
    ],
)
def test_unmatched_and_ambiguous_names_are_errors(training, projection):
    with pytest.raises(NicheCheckError, match=f"Training: {training.split()[0]}"):
        pair_layers(training.split(), projection.split())
