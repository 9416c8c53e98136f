"""The real data in ../shared, as arrays."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from harness import SHARED
from nichecheck.core import Cells, Pool, collection_pools, count_effort
from osgeo import gdal

gdal.UseExceptions()
DATA = SHARED / "data"
BORNEO = sorted(DATA.glob("borneo/current/*.asc"))
BORNEO_FUTURE = sorted(DATA.glob("borneo/future/*.asc"))
MACARANGA = DATA / "borneo/records/Macaranga.csv"
MAMMALS = DATA / "borneo/records/mammals_gbif.csv"
BORNEO_SIX = [DATA / f"borneo/current/bio{number}_borneo.asc" for number in (1, 4, 7, 12, 15, 17)]
AXES = (
    ("longitude", "longdec", "decimallongitude", "x"),
    ("latitude", "latdec", "decimallatitude", "y"),
)
APPALACHIA = sorted(DATA.glob("appalachia/climate/*.tif"))
DIAPENSIACEAE = DATA / "appalachia/records/diapensiaceae.csv"
BRAZIL = [DATA / "brazil/Current_CHELSA.tif"]
PAPER_FIVE = [DATA / f"appalachia/climate/bio_{number}.tif" for number in (5, 6, 7, 15, 17)]


@dataclass(frozen=True)
class Area:
    """The valid cells of some layers. Ids count cells row by row."""

    cells: Cells
    transform: tuple[float, ...]
    shape: tuple[int, int]

    def records(self, path: Path) -> tuple[np.ndarray, np.ndarray]:
        """The name and the cell of each record that has both."""
        west, width, _, north, _, height = self.transform
        lines = path.read_text(encoding="utf-8").splitlines()
        dialect = {"delimiter": "\t", "quoting": csv.QUOTE_NONE} if path == MAMMALS else {}
        names, ids = [], []
        for row in csv.DictReader(lines, **dialect):
            x, y = (float(next(row[key] for key in keys if key in row)) for keys in AXES)
            down, east = (y - north) / height + 1e-9, (x - west) / width + 1e-9
            if row["species"] and down >= 0 and 0 <= east < self.shape[1]:
                names.append(row["species"])
                ids.append(int(down) * self.shape[1] + int(east))
        inside = self.cells.holds(np.array(ids))
        return np.array(names)[inside], np.array(ids)[inside]

    def by_species(self, names: np.ndarray, ids: np.ndarray) -> dict[str, Cells]:
        """Each species' cells."""
        return {
            name: self.cells.take(self.cells.ids.searchsorted(np.unique(ids[names == name])))
            for name in dict.fromkeys(names.tolist())
        }

    def recorded(self, path: Path) -> dict[str, Cells]:
        """Each species' cells, from a file of species, longitude and latitude."""
        return self.by_species(*self.records(path))

    def pools(self, names: np.ndarray, ids: np.ndarray) -> dict[str, Pool]:
        """`area`, `collections` and `effort`."""
        effort = count_effort(self.cells, ids, names)
        return {"area": Pool(self.cells), **collection_pools(self.cells, effort)}


@cache
def area(*paths: Path) -> Area:
    """Read layers that share a grid."""
    datasets = [gdal.Open(str(path)) for path in paths]
    bands = [own.GetRasterBand(i + 1) for own in datasets for i in range(own.RasterCount)]
    values = np.array([band.ReadAsArray() for band in bands], np.float32)
    valid = np.all([band.GetMaskBand().ReadAsArray() for band in bands], axis=0)
    rows, columns = np.nonzero(valid)
    west, width, _, north, _, height = transform = datasets[0].GetGeoTransform()
    places = np.stack([west + (columns + 0.5) * width, north + (rows + 0.5) * height], axis=1)
    return Area(
        Cells(np.flatnonzero(valid), np.ascontiguousarray(values[:, valid].T), places),
        transform,
        valid.shape,
    )


def draw(
    rng: np.random.Generator, cells: Cells, count: int, weights: np.ndarray | None = None
) -> Cells:
    """A set drawn by numpy, and so independently of the pools under test."""
    chances = None if weights is None else weights / weights.sum()
    return cells.take(np.sort(rng.choice(len(cells), count, False, chances)))


def blob(rng: np.random.Generator, area: Area, count: int, deviation: float) -> Cells:
    """A species with no niche: a Gaussian cloud, so many cells wide, around a random cell."""
    places = area.cells.places / area.transform[1]
    distances = ((places - places[rng.integers(len(places))]) ** 2).sum(axis=1)
    return draw(rng, area.cells, count, np.exp(-distances / (2 * deviation**2)))


def print_table(title: str, header: list[str], rows: list[list[object]]) -> None:
    """In Markdown."""
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print_row(row)


def print_row(row: Sequence[object]) -> None:
    cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
    print(f"| {' | '.join(cells)} |", flush=True)
