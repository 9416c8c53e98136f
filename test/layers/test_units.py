"""A projection in other units is refused, and a real change of climate is not."""

import numpy as np
import pytest
from osgeo import gdal
from support import climate, refusal, run, write

FIELD, NOISE = climate()[0], np.random.default_rng(1).normal(size=(30, 40))
WARM = 15 + FIELD
NEAR_ZERO = FIELD - FIELD.mean()
RAIN = 40 + 4 * FIELD


def pair(now, later, *grid):
    return {
        "PREDICTORS": [write("now/x.tif", now)],
        "PROJECTION": [write("later/x.tif", later, *grid)],
    }


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (WARM * 10, WARM + 3 + NOISE / 3, "about 10."),
        (NEAR_ZERO * 10, NEAR_ZERO + 4, "about 10."),
        (RAIN / 100, RAIN * 0.8, "about 100."),
        (WARM * 10, WARM[::-1, ::-1], "about 10."),
        (RAIN * 10, RAIN + 20 * NOISE, "about 10."),
        (WARM + 273.15, WARM + 4 + NOISE / 3, "Kelvin"),
        (NEAR_ZERO + 273.15, NEAR_ZERO - 9, "Kelvin"),
        ((WARM + 273.15) * 10, (WARM + 2) * 10, "Kelvin"),
        (WARM * 1.8 + 32, WARM + 4 + NOISE / 3, "Fahrenheit"),
        ((NEAR_ZERO - 25) * 1.8 + 32, NEAR_ZERO - 22, "Fahrenheit"),
    ],
)
def test_other_units_are_refused_unless_they_are_meant(first, second, cause, swap):
    layers = pair(second, first) if swap else pair(first, second)
    message = refusal("messmap", **layers)
    assert cause in message
    assert "SAME_UNITS" in message
    run("messmap", **layers, SAME_UNITS=True)


@pytest.mark.parametrize(
    ("now", "later"),
    [
        (WARM, WARM + 8),
        (NEAR_ZERO / 5, NEAR_ZERO / 5 + 7),
        (WARM, WARM * 1.3 - 25),
        (RAIN, RAIN * 0.2),
        (RAIN, RAIN * 0.55),
        (RAIN, RAIN * 0.45),
        (RAIN, RAIN * 1.8),
        (RAIN, (RAIN - 70).clip(min=0)),
        (RAIN * 20, RAIN * 20 + 273),
        (RAIN, RAIN * 0),
    ],
)
def test_a_real_change_is_not_refused(now, later):
    assert run("messmap", **pair(now, later))["MESS_NOVEL_SHARE"] > 0


def test_other_ground_is_only_warned_about():
    results = run("messmap", **pair(RAIN, RAIN * 10, (60, 0.1, 0, 20, 0, -0.1)))
    assert "warning: 'x'" in results["log"]


@pytest.mark.parametrize("size", [3000, 20_000])
def test_the_same_places_are_found_on_another_grid(size):
    rows, columns = np.mgrid[:30, :40]
    field = np.sin(rows / 4) * 3 + np.cos(columns / 5) * 2
    layers = pair(field * 10, field + 4)
    gdal.Warp("x.tif", "later/x.tif", dstSRS="EPSG:3035", xRes=size, yRes=size, dstNodata=np.nan)
    assert "about 10." in refusal("messmap", **layers | {"PROJECTION": ["x.tif"]})
