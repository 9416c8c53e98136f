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
        ("rain_borneo zinc_borneo", "zinc_sumatra rain_sumatra", [1, 0]),
        ("seasonality roughness", "roughness seasonality_2070", [1, 0]),
        ("zinc iron", "iron_warm zinc_warm", [1, 0]),
        ("zinc_java iron_java", "iron zinc", [1, 0]),
        ("bio1 rain_java zinc_java", "zinc_bali bio01 rain_bali", [1, 2, 0]),
        ("bio1_java alt_java", "bio1 elev", [0, 1]),
        ("bio1_java bio2_java alt_java", "alt_bali bio1_bali bio2_bali", [1, 2, 0]),
        ("bio1 current_30arcsec_tri", "cclgmbi1 lgm_ccsm4_30arcsec_tri", [0, 1]),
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
        ("tmin_jan tmin_jul", "tmax_jan tmax_jul"),
        ("sst_min sst_max", "salinity_min salinity_max"),
        ("elev_sd", "elev"),
        ("elev_sd slope_sd", "elev slope"),
        ("slope_dem", "altitude"),
        ("slope_dem bio1", "altitude bio1"),
        ("temp_min sal_min", "temp_max sal_max"),
        ("zinc_north zinc_south", "iron_north iron_south"),
        ("clay_0-5cm sand_0-5cm", "clay_5-15cm sand_5-15cm"),
        ("water_temp water_ph", "air_temp air_ph"),
        ("temp_min temp_max", "dewpoint_temp_min dewpoint_temp_max"),
        ("temp_10m", "temp_100m"),
        ("bio1", "bio1_anomaly"),
        ("bio1", "bio10_1km"),
        ("bio2", "bio_10_2.5m"),
        ("bio5", "wc2.0_bio_5m_01"),
        (
            "Present.Benthic.Min.Depth.Salinity.Max",
            "2050AOGCM.RCP26.Benthic.Max.Depth.Salinity.Min",
        ),
    ],
)
def test_unmatched_and_ambiguous_names_are_errors(training, projection):
    with pytest.raises(NicheCheckError, match=f"Training: {training.split()[0]}"):
        pair_layers(training.split(), projection.split())


NUMBERED = [
    ("wc2.1_10m_bio_{}", "wc2.1_10m_bioc_ACCESS-CM2_ssp245_2041-2060_{}"),
    ("wc2.1_30s_bio_{}", "wc2.1_2.5m_bioc_MPI-ESM1-2-HR_ssp585_2061-2080_{}"),
    ("bio{}", "wc2.1_5m_bioc_EC.Earth3.Veg_ssp126_2021.2040.{}"),
    ("wc2.0_bio_10m_{:02}", "he85bi70{}"),
    ("wc2.1_5m_tmin_{:02}", "wc2.1_5m_tmin_HadGEM3-GC31-LL_ssp370_2081-2100_{}"),
    ("wc2.1_5m_prec_{:02}", "prec{:02}"),
    ("tmax{}", "cc45tx50{}"),
    ("CHELSA_bio10_{:02}", "CHELSA_bio_mon_NorESM1-M_rcp45_r1i1p1_g025.nc_{}_2041-2060_V1.2"),
    ("CHELSA_bio10_{}", "CHELSA_PMIP_CCSM4_BIO_{:02}"),
    (
        "CHELSA_tmin10_{:02}_1979-2013_V1.2_land",
        "CHELSA_tasmin_mon_CESM1-BGC_rcp85_r1i1p1_g025.nc_{}_2061-2080_V1.2",
    ),
    ("CHELSA_bio{}_1981-2010_V.2.1", "CHELSA_TraCE21k_bio{:02}_5_V1.0"),
    ("CHELSA_gdd{}_1981-2010_V.2.1", "CHELSA_gdd{}_2041-2070_ukesm1-0-ll_ssp585_V.2.1"),
    (
        "CHELSA_pr_{:02}_1981-2010_V.2.1",
        "CHELSA_ipsl-cm6a-lr_r1i1p1f1_w5e5_ssp585_pr_{:02}_2041_2070_norm",
    ),
]
NAMED = [
    ("current_2-5arcmin_annualPET", "lgm_miroc_esm_2-5arcmin_annualPET"),
    ("current_2-5arcmin_PETDriestQuarter", "holo_mpi_esm_2.5arcmin_PETDriestQuarter"),
    ("current_30arcsec_growingDegDays0", "holo_ccsm4_30arcsec_growingDegDays0"),
    ("current_30arcsec_growingDegDays5", "holo_ccsm4_30arcsec_growingDegDays5"),
    ("Present.Surface.Temperature.Mean", "2100AOGCM.RCP85.Surface.Temperature.Mean"),
    ("Present.Surface.Temperature.Lt.max", "2100AOGCM.RCP85.Surface.Temperature.Lt.max"),
    (
        "Present.Surface.Current.Velocity.Mean.tif.BOv2_1",
        "X2050AOGCM.RCP26.Surface.Current.Velocity.Mean.asc.BOv2_1",
    ),
    ("BO2_tempmean_ss_lonlat", "BO22_RCP85_2100_tempmean_ss"),
    (
        "so_baseline_2000_2019_depthsurf_1c2d_55ab_0e1f_U1713",
        "so_ssp245_2020_2100_depthsurf_90aa_61bc_4d2e_U1715",
    ),
    ("SRTM_elevation_1km", "wc2.1_10m_elev"),
    ("bio_1", "cclgmbi1"),
]


@pytest.mark.parametrize(("now", "later"), NUMBERED)
def test_numbered_layers_of_the_standard_futures(now, later):
    training = [now.format(number) for number in (12, 1, 10, 5, 2)]
    assert pair_layers(training, [later.format(n) for n in range(1, 13)]) == [11, 0, 9, 4, 1]


def test_named_layers_of_the_standard_futures_alone_and_mixed():
    training, projection = zip(*NAMED)
    assert pair_layers(training, projection[::-1]) == list(range(len(NAMED)))[::-1]
    for index, name in enumerate(training):
        assert pair_layers([name], projection) == [index]
        with pytest.raises(NicheCheckError, match="no partner"):
            pair_layers([name], projection[:index] + projection[index + 1 :])


def test_band_numbers_pair_only_between_stacks_of_one_length():
    decades = [f"so_mean band {number}" for number in range(1, 9)]
    assert pair_layers(decades[:2], decades[1::-1]) == [1, 0]
    with pytest.raises(NicheCheckError, match="PARTNERS"):
        pair_layers(decades[:2], decades)


@pytest.mark.parametrize(
    ("training", "projection"),
    [
        ("bio_5 bio_10", "bio10 bio5"),
        ("zinc iron", "iron_2070 zinc_2070"),
        ("bio5", "bio6"),
        ("tmin", "tmax"),
        ("tmin_1", "tmin_7"),
        ("bio1 bio12", "rain temp"),
        ("elev_sd", "altitude"),
        ("bio1", "bio1_anomaly_2070"),
        ("slope_dem", "altitude"),
    ],
)
def test_an_order_that_the_names_contradict_is_refused(training, projection):
    with pytest.raises(NicheCheckError, match="contradict"):
        pair_layers(training.split(), projection.split(), "order")


def test_an_order_that_the_names_leave_open_stands():
    training, projection = ["bio1", "rain", "tmin", "x1"], ["heat", "precip", "cold", "y7"]
    assert pair_layers(training, projection, "order") == [0, 1, 2, 3]


def test_explicit_pairs_go_before_names_and_order():
    training, projection = ["bio1", "bio5", "zinc"], ["bio6", "bio01", "stack band 2"]
    pairs = ["bio5=bio6", "Zinc = stack_band_2"]
    for by in ("name", "order"):
        assert pair_layers(training, projection, by, pairs) == [1, 0, 2]
    for fault in (["bio5"], ["bio5=bio7"], ["bio5=bio6", "zinc=bio6"]):
        with pytest.raises(NicheCheckError, match=r"PARTNERS (has|names|uses)"):
            pair_layers(training, projection, "name", fault)
