"""Usage: make validate [ARGS="part ..."]. Agreement with maxent.jar, and the tests' error rates."""

from __future__ import annotations

import sys

import harness

harness.link_package()

import data  # noqa: E402
import false_positives  # noqa: E402
import nceas  # noqa: E402
import novelty_truth  # noqa: E402
import numpy as np  # noqa: E402
import peers  # noqa: E402
import power  # noqa: E402
from nichecheck import core  # noqa: E402
from novelty_sampling import novelty_sampling  # noqa: E402
from responses import responses  # noqa: E402
from thinning import thinning  # noqa: E402


def agreement() -> None:
    """Real, random and narrow species on three areas, fitted by both programs."""
    rng, rows = np.random.default_rng(0), []
    for name, layers, records, features in (
        ("Appalachia, 20 layers", data.APPALACHIA, data.DIAPENSIACEAE, "auto"),
        ("Appalachia, 5 layers", data.PAPER_FIVE, data.DIAPENSIACEAE, "auto"),
        ("Appalachia, 5 layers", data.PAPER_FIVE, data.DIAPENSIACEAE, "lqhpt"),
        ("Appalachia, 2 layers", data.PAPER_FIVE[:2], data.DIAPENSIACEAE, "auto"),
        ("Brazil, 4 layers", data.BRAZIL, data.DATA / "brazil/myrcia_hatschbachii.csv", "auto"),
    ):
        area = data.area(*layers)
        study = core.Study(core.sample_cells(area.cells, 10_000, 1), core.Method(features=features))
        sets = [cells for cells in area.recorded(records).values() if len(cells) >= 5]
        sets += [
            data.draw(rng, area.cells, size) for size in (5, 8, 12, 15, 20, 30, 50, 100, 300) * 3
        ]
        sets += [data.blob(rng, area, size, 25) for size in (8, 12, 20, 60) * 2]
        gaps = []
        for cells, jar in zip(sets, peers.jar_fits(study.background.cells, sets, features)):
            ours = core.fit_distribution(study, cells, core.Protocol(importance=False)).summary
            gaps.append(
                [
                    ours["auc"] - float(jar["Training AUC"]),
                    ours["gain"] - float(jar["Regularized training gain"]),
                ]
            )
        auc, gain = np.transpose(gaps)
        rows.append(
            [
                name,
                features,
                len(sets),
                *(
                    f"{gap:.4f}"
                    for gap in (abs(auc).mean(), abs(auc).max(), gain.min(), gain.max())
                ),
            ]
        )
    data.print_table(
        "Ours minus the jar's",
        ["area", "features", "sets", "mean AUC gap", "largest", "lowest gain gap", "highest"],
        rows,
    )

    borneo, future = data.area(*data.BORNEO), data.area(*data.BORNEO_FUTURE).cells
    species, study, rows = borneo.recorded(data.MACARANGA), core.Study(borneo.cells), []
    for (name, cells), jar in zip(
        species.items(), peers.jar_fits(borneo.cells, list(species.values()), projection=future)
    ):
        ours = core.fit_distribution(study, cells, core.Protocol(importance=False)).predict(
            future.values
        )[0]
        rows.append([name, f"{np.corrcoef(ours, jar['projection'])[0, 1]:.4f}"])
    data.print_table(
        "Cloglog maps of Borneo's future", ["species", "correlation with the jar's"], rows
    )


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (
            agreement,
            responses,
            *false_positives.PARTS,
            *power.PARTS,
            *nceas.PARTS,
            novelty_truth.novelty,
            novelty_sampling,
            thinning,
        )
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
