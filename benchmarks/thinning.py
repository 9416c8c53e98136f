"""Thinning: beside the exact optimum, and on a million records."""

from __future__ import annotations

import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path

import data
import numpy as np
from nichecheck.core.sampling.geography import chord_km, earth_centred
from nichecheck.core.sampling.thinning import thin
from scipy import optimize, sparse
from scipy.spatial.distance import pdist, squareform

KM_PER_DEGREE = 111.2


def optimum(close: np.ndarray) -> int:
    """The integer programme: the largest sum of x, with x_i + x_j <= 1 for each close pair."""
    pairs, count = np.argwhere(np.triu(close)), len(close)
    if not len(pairs):
        return count
    rows = np.arange(pairs.size) // 2
    matrix = sparse.csr_matrix((np.ones(pairs.size), (rows, pairs.ravel())), (len(pairs), count))
    solved = optimize.milp(
        -np.ones(count),
        constraints=optimize.LinearConstraint(matrix, ub=1),
        integrality=np.ones(count),
        bounds=optimize.Bounds(0, 1),
    )
    return round(-solved.fun)


def most_crowded_first(close: np.ndarray, rng: np.random.Generator, tries: int = 10) -> int:
    """The rule of Aiello-Lammens et al. (2015): drop a record with the most neighbours."""
    best = 0
    for _ in range(tries):
        neighbours, left = close.sum(axis=1), len(close)
        while neighbours.max() > 0:
            worst = rng.choice(np.flatnonzero(neighbours == neighbours.max()))
            neighbours -= close[worst]
            neighbours[worst], left = 0, left - 1
        best = max(best, left)
    return best


def real_species(path: Path, x: str, y: str, delimiter: str = ",") -> list[np.ndarray]:
    """The distinct places of each species that has at least ten."""
    places: dict[str, set[tuple[float, float]]] = {}
    for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter=delimiter):
        if row["species"] and row[x]:
            places.setdefault(row["species"], set()).add((float(row[x]), float(row[y])))
    return [np.array(sorted(found)) for found in places.values() if len(found) >= 10]


def cases(rng: np.random.Generator) -> Iterator[tuple[str, list[np.ndarray], tuple[int, ...]]]:
    mammals = data.DATA / "borneo/records/mammals_gbif.csv"
    yield "Macaranga", real_species(data.MACARANGA, "longdec", "latdec"), (10, 25, 50)
    yield "mammals", real_species(mammals, "decimallongitude", "decimallatitude", "\t"), (10, 50)
    yield "Diapensiaceae", real_species(data.DIAPENSIACEAE, "longitude", "latitude"), (5, 10)
    even = [rng.random((100, 2)) * 70 / KM_PER_DEGREE for _ in range(50)]
    yield "100 even points", even, (10,)
    clumps = [
        (rng.random((5, 2)).repeat(20, 0) * 80 + rng.normal(0, 7, (100, 2))) / KM_PER_DEGREE
        for _ in range(50)
    ]
    yield "100 points in 5 clumps", clumps, (10,)


def thinning() -> None:
    """How many records are kept, of the most that could be."""
    rng, rows = np.random.default_rng(0), []
    for name, sets, distances in cases(np.random.default_rng(0)):
        for km in distances:
            counts = []
            for places in sets:
                close = squareform(pdist(earth_centred(places)) <= chord_km(km))
                ours = thin(places, np.zeros(len(places), int), km).sum()
                counts.append([optimum(close), ours, most_crowded_first(close, rng)])
            best, ours, usual = np.transpose(counts)
            totals = [best.sum(), ours.sum(), np.sum(ours == best), (best - ours).max()]
            rows.append([name, km, len(sets), *totals, usual.sum()])
    header = ["records", "km", "species", "optimum", "kept", "species at the optimum"]
    data.print_table("Thinning", [*header, "largest shortfall", "most crowded first"], rows)


def write_download(path: Path, count: int, species: int, spread_km: float) -> Path:
    """GBIF's 50 columns. Records crowd around towns of very unequal size, and half are repeats."""
    rng = np.random.default_rng(0)
    towns = rng.uniform((-10, 36), (30, 60), (5000, 2))
    places = towns[(rng.random(count) ** 4 * len(towns)).astype(int)]
    places += rng.standard_t(3, (count, 2)).clip(-20, 20) * spread_km / KM_PER_DEGREE
    names = (rng.random(count) ** 3 * species).astype(int)
    repeated = (rng.random(count // 2) ** 6 * (count // 2)).astype(int)
    places[-len(repeated) :], names[-len(repeated) :] = places[repeated], names[repeated]
    header = "gbifID species decimalLongitude decimalLatitude coordinateUncertaintyInMeters year"
    others = "\t".join(["Some words of text", "", "2481", "HUMAN_OBSERVATION"] * 11)
    with path.open("w") as file:
        print(*header.split(), *(f"remarks{n}" for n in range(44)), sep="\t", file=file)
        for row, (name, (x, y)) in enumerate(zip(names, places)):
            file.write(
                f"{4_000_000_000 + row}\tGenus species{name}\t{x:.5f}\t{y:.5f}\t"
                f"{row % 7 * 300 or ''}\t{1950 + row % 73}\t{others}\n"
            )
    return path


def million_records(count: int = 1_000_000) -> None:
    """Whole runs of thinrecords, with their time and their peak memory."""
    from harness import QgisProcess
    from workloads import in_process

    qgis, rows = QgisProcess(), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for species, km, outputs in (
            (1, 10, {"OUTPUT": "kept.gpkg"}),
            (1, 1, {"OUTPUT": "kept.csv", "REMOVED": "removed.csv"}),
            (5000, 10, {"OUTPUT": "kept.csv"}),
            (5000, 10, {"OUTPUT": "kept.gpkg"}),
        ):
            path = write_download(folder / "download.csv", count, species, 5)
            given = {"OCCURRENCES": path, "DISTANCE_KM": km, "FROM_YEAR": 1951}
            given |= {key: folder / file for key, file in outputs.items()}
            used = in_process(qgis, "thinrecords", given)
            rows.append([species, km, ", ".join(outputs.values()), *used])
    data.print_table(f"{count:,} records", ["species", "km", "outputs", "seconds", "MB"], rows)
