"""netCDF files as climate archives serve them."""

import os
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsRasterLayer
from scipy.io import netcdf_file
from support import climate, read, refusal, run, write, write_layers

NOW, LATER = climate(predictors=2), climate(predictors=2) + 1


def write_netcdf(name, *, bounds=False, timed=True, version=1, **variables):
    """Variables of (rows, columns) or (times, rows, columns) values on the small grid."""
    times = max(np.size(values) // 1200 for values in variables.values())
    axes = [
        ("time", np.arange(times) * 30.0, "days since 2000-01-01"),
        ("lat", 47.05 + np.arange(30) / 10, "degrees_north"),
        ("lon", 10.05 + np.arange(40) / 10, "degrees_east"),
    ][0 if timed else 1 :]
    with netcdf_file(name, "w", version=version) as file:
        for axis, values, _ in axes:
            file.createDimension(axis, None if axis == "time" else len(values))
        file.createDimension("ends", 2)
        for axis, values, units in axes:
            own = file.createVariable(axis, "d", (axis,))
            own[:], own.units = values, units
            if bounds:
                own.bounds = f"{axis}_edges"
                edges = file.createVariable(f"{axis}_edges", "d", (axis, "ends"))
                edges[:] = values[:, None] + [-0.05, 0.05]
        for variable, values in variables.items():
            own = file.createVariable(variable, "f", [axis for axis, *_ in axes])
            own[:] = np.reshape(values, (-1, 30, 40) if timed else (30, 40))[..., ::-1, :]
    return Path(name).absolute()


def one_each(period, values, **options):
    return [
        write_netcdf(f"{period}{index}.nc", **options, **{name: values[index]})
        for index, name in enumerate(("so", "tas"))
    ]


def together(period, values, **options):
    return [write_netcdf(f"{period}.nc", **options, so=values[0], tas=values[1])]


def by_variable(period, values, **options):
    (path,) = together(period, values, **options)
    return [f'NETCDF:"{path}":{name}' for name in ("so", "tas")]


def loaded(period, values, **options):
    return [QgsRasterLayer(str(path), path.stem) for path in one_each(period, values, **options)]


@pytest.mark.parametrize("form", [one_each, together, by_variable, loaded])
@pytest.mark.parametrize("options", [{}, {"bounds": True}, {"timed": False}])
def test_variables_are_predictors_and_pair_by_name(form, options):
    clean = run("messmap", PREDICTORS=write_layers("a", NOW), PROJECTION=write_layers("b", LATER))
    results = run(
        "messmap",
        PREDICTORS=form("this", NOW, **options),
        PROJECTION=form("that", LATER, **options)[::-1],
    )
    np.testing.assert_array_equal(read(results["OUTPUT"]), read(clean["OUTPUT"]))
    assert "Pairing 'tas' with 'tas'" in results["log"]


def test_one_of_several_time_steps_must_be_chosen():
    layers = {
        "PREDICTORS": [write_netcdf("now.nc", so=NOW[0])],
        "PROJECTION": [write_netcdf("later.nc", so=[NOW[0] + 50, NOW[0]])],
    }
    assert "PARTNERS" in refusal("messmap", **layers)
    assert run("messmap", **layers, PARTNERS="so=so band 2")["MESS_NOVEL_SHARE"] == 0


def test_a_default_variable_name_gives_way_to_the_files():
    layers = [write("bio1.nc", NOW[0], driver="netCDF")]
    assert "'bio1' with" in run("messmap", PREDICTORS=layers, PROJECTION=layers)["log"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_last_time_step_that_was_cut_short_is_refused(version):
    path = write_netcdf("x.nc", version=version, so=NOW, tas=LATER)
    run("messmap", PREDICTORS=[path])
    os.truncate(path, path.stat().st_size - 4)
    assert "cut short" in refusal("messmap", PREDICTORS=[path])


def test_a_missing_value_counts_beside_a_fill_value():
    values = NOW[0].copy()
    values[:, 0], values[:, 1] = -77, -55
    path = write_netcdf("a.nc", timed=False, tas=values)
    with netcdf_file(path, "a") as file:
        variable = file.variables["tas"]
        variable.missing_value, variable._FillValue = np.float32(-77), np.float32(-55)
    mapped = read(run("messmap", PREDICTORS=[path])["OUTPUT"])
    assert np.array_equal(np.isnan(mapped), values < -50)
