"""Coordinates and their uncertainty, in the notations that people use."""

import numpy as np
import pytest
from record_support import PRESENCES, RECORDS, points, refused
from support import climate, run, write_layers, write_text


def test_records_that_are_less_certain_than_a_cell_is_wide_are_counted():
    # At 48 degrees north, a tenth of a degree is 7,463 m.
    lines = [f"a,11,48,{metres}" for metres in (30, 7400, 7500, "1e5", "", "unknown", "5-10")]
    path = write_text("a.csv", "\n".join(["species,x,y,coordinateUncertaintyInMeters", *lines]))
    log = run("messmap", PREDICTORS=write_layers("now", climate()), OCCURRENCES=path)["log"]
    assert "3 give no uncertainty and 2 are less certain than a cell is wide (7,463 m)" in log


@pytest.mark.parametrize("header", ["X_WGS84,Y_WGS84", "location-long,location-lat"])
def test_qualified_coordinate_names(header):
    lines = [f"{index},{name},{x},{y}" for index, (name, x, y) in enumerate(RECORDS)]
    assert points(write_text("a.csv", "\n".join([f"X,species,{header}", *lines]))) == PRESENCES


@pytest.mark.parametrize(
    "notation",
    [
        "{d}°{m:02}'{s:04.1f}\"{h}",
        "{d}º {m}\u2032 {s}\u2033 {h}",
        "{h} {d}° {m}\u2019 {s}''",
        "{sign}{d}:{m}:{s}",
        "{sign}{d} {m} {s}",
        "{d}-{m}-{s}{h}",
        "{d}d{m}m{s}s{h}",
        "{sign}{d}d {m}m {s}s",
        "{h}{d}°{minutes:.8f}'",
    ],
)
def test_degrees_minutes_and_seconds(notation):
    tenths = np.random.default_rng(0).integers(-50_000, 50_000, (40, 2))

    def written(value, letters):
        d, rest = divmod(abs(value), 36_000)
        parts = {"d": d, "m": rest // 600, "s": rest % 600 / 10, "minutes": rest / 600}
        return notation.format(**parts, h=letters[value < 0], sign="-" if value < 0 else "")

    lines = [f"{written(x, 'EW')},{written(y, 'NS')}" for x, y in tenths.tolist()]
    equator = write_layers("equator", climate(), (-2, 0.1, 0, 1.5, 0, -0.1))
    found = points(write_text("a.csv", "\n".join(["lon,lat", *lines])), PREDICTORS=equator)
    assert np.array([point[1:3] for point in found]) == pytest.approx(tenths / 36_000, abs=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "lon,EW,lat,NS\n1.25,W,0.75,S",
        "Longitude (°W),Latitude (°S)\n1.25,0.75",
        "longitude,longitude_min,latitude,latitude_min\n-1,15,-0,45",
        "LonDeg,LonMin,LonSec,EW,LatDeg,LatMin,LatSec,NS\n1,14,60,W,0,45,,S",
        "Longitude (deg),Longitude (min),Latitude (deg),Latitude (min)\n-1,15,-0,45",
        "lon,lat,lon_min,lat_min\n-1.25,-0.75,15,45",
    ],
)
def test_hemispheres_and_minutes_given_apart(text):
    equator = write_layers("equator", climate(), (-2, 0.1, 0, 1.5, 0, -0.1))
    assert points(write_text("a.csv", text), PREDICTORS=equator)[0][1:3] == (-1.25, -0.75)


def test_the_bounds_of_a_box_are_no_minutes():
    path = write_text("a.csv", "lon,lat,lon_min,lon_max,lat_min,lat_max\n11,48,10,12,47,49")
    assert points(path)[0][1:3] == (11, 48)


@pytest.mark.parametrize("x", ["11°61'E", "11.5°30'E", "11°30'N", "11°30'O", "11.30.15"])
def test_unclear_angles_are_refused(x):
    assert "record 1" in refused(write_text("a.csv", f"lon,lat\n{x},48"))
