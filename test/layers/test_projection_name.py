"""The name that a report gives to projection layers."""

from pathlib import Path

import pytest
from nichecheck.layers.rasters.bands import Raster
from nichecheck.layers.rasters.projection_name import projection_name

TODAY = ["/data/now/bio1.tif", "/data/now/bio2.tif", "/data/soil.tif"]


@pytest.mark.parametrize(
    ("projection", "name"),
    [
        (["/data/ssp585.tif"], "ssp585"),
        (["/data/lgm/bio1.tif", "/data/lgm/bio2.tif", "/data/soil.tif"], "lgm"),
        (["/data/now/bio1_2070.tif", "/data/now/bio2_2070.tif"], "2070"),
        (["/data/miroc/2070/bio1_hot.tif", "/data/miroc/2070/bio2_hot.tif"], "miroc 2070 hot"),
        ([Path.home() / "bio1.tif", Path.home() / "bio2.tif"], "projection"),
        (TODAY, "projection"),
    ],
)
def test_the_name_is_what_sets_the_files_apart(projection, name):
    projected, today = ([Raster(str(path)) for path in paths] for paths in (projection, TODAY))
    assert projection_name(projected, today) == name
