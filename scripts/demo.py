"""The main job on the example island, through qgis_process."""

from __future__ import annotations

import csv
import sys
from pathlib import Path

from harness import QgisProcess


def main(folder: Path) -> None:
    qgis = QgisProcess()
    qgis.run("exampledata", OUTPUT=folder)
    print("Testing seven species against 999 random sets from each of three nulls ...", flush=True)
    results = qgis.run(
        "nullmodeltest",
        PREDICTORS=sorted(folder.glob("current/*.tif")),
        CATEGORICAL=folder / "soil.tif",
        OCCURRENCES=folder / "occurrences.csv",
        COLLECTIONS=folder / "collections.csv",
        OUTPUT=folder / "verdicts.csv",
        REPORT=folder / "report.html",
    )
    truth = {row["species"]: row["truth"] for row in rows_of(folder / "truth.csv")}
    line = "{:20}{:22}{:7}{:9}{:11}{}".format
    print(line("species", "truth", "AUC", "p: area", "p: effort", "verdict"))
    for row in rows_of(folder / "verdicts.csv"):
        auc = row["auc"] and f"{float(row['auc']):.3f}"
        verdict = {"1": "significant", "0": "not significant", "": row["status"]}[
            row["significant"]
        ]
        print(
            line(
                row["species"], truth[row["species"]], auc, row["area_p"], row["effort_p"], verdict
            )
        )
    print(f"Report: {results['REPORT']}")


def rows_of(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
