"""maxent.jar, elapid and R, run on the same cells as we are."""

from __future__ import annotations

import csv
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from harness import CHECKOUT
from nichecheck.core import Cells
from nichecheck.core.models.maxent.rules import CLASS_NAMES

HERE = Path(__file__).parent
R_ENVIRONMENT = [CHECKOUT / "scripts/conda-env", HERE / "environment.yml"]


def in_r_environment(*command: object) -> str:
    """Run a program of benchmarks/environment.yml, and return what it prints."""
    return subprocess.check_output([*R_ENVIRONMENT, *map(str, command)], text=True)


@cache
def jar_path() -> str:
    return in_r_environment("Rscript", "-e", 'cat(system.file("java/maxent.jar", package="dismo"))')


def jar_fits(
    background: Cells,
    sets: Sequence[Cells],
    features: str = "auto",
    projection: Cells | None = None,
    pauses: Mapping[int, Callable[[], None]] | None = None,
    multiplier: float = 1,
    extra: Sequence[str] = (),
) -> list[dict[str, Any]]:
    """Fit the sets in order in one JVM, with no plots or grids.

    Each gets its row of maxentResults.csv, the `seconds` since the previous fit ended, and its
    `projection` if asked for. After a set whose number is in `pauses`, the JVM stands still
    during that call, which spoils the next set's time. `extra` options go to the jar, and any
    response `curves` that they make it write come back by predictor, such as v00 and v00_only.
    """
    options = ["product=false"]
    if features != "auto":
        options = [
            "autofeature=false",
            *(f"{name}={letter in features}" for letter, name in CLASS_NAMES.items()),
        ]
    names = [f"set{number:04}" for number in range(len(sets))]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_samples(folder / "background.csv", {"background": background})
        _write_samples(folder / "samples.csv", dict(zip(names, sets)))
        if projection:
            _write_samples(folder / "later.csv", {"background": projection})
            options.append(f"projectionlayers={folder}/later.csv")
        command = [
            *R_ENVIRONMENT,
            *("java", "-Djava.awt.headless=true", "-cp", jar_path()),
            *("density.MaxEnt", "-z", "-a", "-r"),
            f"environmentallayers={folder}/background.csv",
            f"samplesfile={folder}/samples.csv",
            f"outputdirectory={folder}",
            f"outputgrids={bool(projection)}",
            f"maximumbackground={len(background)}",
            f"betamultiplier={multiplier}",
            *("plots=false", "pictures=false", "warnings=false", *options, *extra),
        ]
        _run_with_pauses(
            command,
            {folder / f"{names[number]}.lambdas": call for number, call in (pauses or {}).items()},
        )
        rows = {
            row["Species"]: row
            for row in csv.DictReader((folder / "maxentResults.csv").read_text().splitlines())
        }
        ends = [(folder / f"{own}.lambdas").stat().st_mtime for own in names]
        results = [
            rows[own] | {"seconds": seconds}
            for own, seconds in zip(names, np.diff(ends, prepend=np.nan))
        ]
        for own, result in zip(names, results) if projection else ():
            result["projection"] = np.loadtxt(
                folder / f"{own}_later.csv", delimiter=",", skiprows=1
            )[:, 2]
        for species, result in zip(names, results):
            result["curves"] = {
                path.stem.removeprefix(f"{species}_"): np.loadtxt(
                    path, delimiter=",", skiprows=1, usecols=(1, 2), ndmin=2
                )
                for path in folder.glob(f"plots/{species}_*.dat")
            }
        return results


def elapid_fit(background: Cells, presences: Cells, letters: str) -> Any:
    """elapid's model with these feature classes, and otherwise its defaults."""
    import elapid

    model = elapid.MaxentModel(feature_types=[CLASS_NAMES[letter] for letter in letters], n_cpus=1)
    values = np.vstack([presences.values, background.values]).astype(float)
    return model.fit(values, (np.arange(len(values)) < len(presences)).astype(int))


def _run_with_pauses(command: list[Any], pauses: Mapping[Path, Callable[[], None]]) -> None:
    """Run a program. As each of these files appears, stop the program and make the call."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True) as program:
        try:
            for path, call in pauses.items():
                while not path.exists() and program.poll() is None:
                    time.sleep(0.05)
                if program.poll() is None:
                    os.killpg(program.pid, signal.SIGSTOP)
                    call()
                    os.killpg(program.pid, signal.SIGCONT)
            program.wait()
        finally:
            if program.poll() is None:
                os.killpg(program.pid, signal.SIGKILL)
    if program.returncode:
        raise subprocess.CalledProcessError(program.returncode, command)


def _write_samples(path: Path, sets: dict[str, Cells]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        predictors = next(iter(sets.values())).values.shape[1]
        writer.writerow(["species", "x", "y", *(f"v{i:02}" for i in range(predictors))])
        for name, cells in sets.items():
            writer.writerows(
                [name, own, 0, *values]
                for own, values in zip(cells.ids.tolist(), cells.values.tolist())
            )
