"""The real data in ../shared, as arrays."""

from __future__ import annotations

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from harness import SHARED
from nichecheck.core import Cells
from osgeo import gdal

gdal.UseExceptions()
DATA = SHARED / "data"
BORNEO = sorted(DATA.glob("borneo/current/*.asc"))
BORNEO_FUTURE = sorted(DATA.glob("borneo/future/*.asc"))
MACARANGA = DATA / "borneo/records/Macaranga.csv"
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

    def recorded(self, path: Path) -> dict[str, Cells]:
        """Each species' cells, from a file of species, longitude and latitude."""
        west, width, _, north, _, height = self.transform
        ids: dict[str, list[int]] = {}
        for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines()):
            x = float(row.get("longitude") or row.get("longdec") or row["x"])
            y = float(row.get("latitude") or row.get("latdec") or row["y"])
            cell = int((y - north) / height + 1e-9) * self.shape[1] + int((x - west) / width + 1e-9)
            ids.setdefault(row["species"], []).append(cell)
        return {
            name: self.cells.take(np.flatnonzero(np.isin(self.cells.ids, own)))
            for name, own in ids.items()
        }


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


def print_table(title: str, header: list[str], rows: list[list[object]]) -> None:
    """In Markdown."""
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print(
            "| "
            + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
            + " |",
            flush=True,
        )
