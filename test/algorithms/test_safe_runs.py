"""Runs that lose nothing, and names that stay text."""

import os
import re
import tempfile
from pathlib import Path

import numpy as np
import pytest
from harness import as_arguments
from nichecheck.algorithms.framework.outputs import Outputs
from nichecheck.core.models.maxent import path as maxent_path
from nichecheck.core.models.maxent.engine import Maxent
from osgeo import gdal
from support import (
    Log,
    by_species,
    climate,
    read,
    refusal,
    rows,
    run,
    snapshot,
    two_species,
    write_layers,
    write_records,
)

NAMES = ["=1+1", "<b>x</b>", "a/b", "Shorea \N{MULTIPLICATION SIGN} hybrida", r"$\frac$", "山柳"]


class CancelAt(Log):
    def __init__(self, percent):
        super().__init__()
        self.progressChanged.connect(lambda done: done >= percent and self.cancel())


@pytest.mark.parametrize(
    ("algorithm", "percent", "outputs"),
    [
        ("nullmodeltest", 20, {"OUTPUT": "old.csv", "POINTS": "new.gpkg", "REPORT": "old.html"}),
        ("maxentmap", 60, {"OUTPUT": "old.tif", "SUMMARY": "old.csv"}),
        ("purvmap", 92, {"OUTPUT": "old.tif", "ZONES": "new.shp", "REPORT": "old.html"}),
    ],
)
def test_a_cancel_leaves_the_folder_as_it_was(small, algorithm, percent, outputs):
    for suffix in ("csv", "html", "tif", "qml"):
        Path(f"old.{suffix}").write_text("earlier")
    before = snapshot()
    assert "Cancelled" in refusal(algorithm, feedback=CancelAt(percent), **small, **outputs)
    assert snapshot() == before


def test_a_cancel_leaves_no_partial_folder(monkeypatch):
    log, file = Log(), Outputs.file

    def cancel_late(outputs, path):
        if path.name == "truth.csv":
            log.cancel()
        return file(outputs, path)

    monkeypatch.setattr(Outputs, "file", cancel_late)
    assert "Cancelled" in refusal("exampledata", feedback=log, OUTPUT=Path("new/island"))
    assert not snapshot()


def test_a_folder_output_keeps_its_other_files():
    Path("island/current").mkdir(parents=True)
    Path("island/current/notes.txt").write_text("mine")
    for _ in range(2):
        run("exampledata", OUTPUT=Path("island"))
    assert Path("island/current/notes.txt").read_text() == "mine"
    endings = sorted(path.suffix for path in Path("island/current").iterdir())
    assert endings == [".qml"] * 4 + [".tif"] * 4 + [".txt"]
    assert "Give a folder" in refusal("exampledata", OUTPUT=Path("island/truth.csv"))


def lock(monkeypatch, name):
    """As on Windows, where a file that is loaded cannot be renamed or replaced."""
    replace = os.replace

    def replace_unless_locked(source, target):
        if Path(name).absolute() in (Path(source), Path(target)):
            raise PermissionError(13, "The file is being used by another process")
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_locked)


def test_a_loaded_output_is_refused_before_the_work(small, monkeypatch):
    run("maxentmap", **small, OUTPUT="a.tif")
    before, log = snapshot(), Log()
    lock(monkeypatch, "a.tif")
    assert "is a layer in QGIS" in refusal("maxentmap", feedback=log, **small, OUTPUT="a.tif")
    assert not log.lines
    assert snapshot() == before


@pytest.mark.parametrize("locked", ["a.tif", "b.csv", "c.html"])
def test_results_are_kept_if_an_output_is_locked_during_the_work(small, monkeypatch, locked):
    expected = read(run("maxentmap", **small)["OUTPUT"])
    files = {"OUTPUT": "a.tif", "SUMMARY": "b.csv"}
    run("maxentmap", **small, **files, SPECIES="Aus bus")
    before, log = snapshot(), Log()
    log.progressChanged.connect(lambda done: done > 60 and lock(monkeypatch, locked))
    message = refusal(
        "maxentmap", feedback=log, **small, **files, REPORT="c.html", IMPORTANCE="memory:"
    )
    (kept,) = Path().glob("nichecheck-results-*")
    assert str(kept) in message
    np.testing.assert_array_equal(read(kept / "a.tif"), expected)
    assert (len(rows(kept / "b.csv")), len(rows(kept / "IMPORTANCE.gpkg"))) == (2, 6)
    assert {path: own for path, own in snapshot().items() if kept.name not in str(path)} == before


def test_results_are_kept_if_a_database_cannot_be_written(small):
    Path("gone").mkdir()
    log, table = Log(), f"ogr:dbname='{Path('gone/a.gpkg').absolute()}' table=\"summary\""
    log.progressChanged.connect(lambda _: Path("gone").exists() and Path("gone").rmdir())
    assert "not lost" in refusal("maxentmap", feedback=log, **small, OUTPUT="a.tif", SUMMARY=table)
    (kept,) = Path().glob("nichecheck-results-*")
    assert len(read(kept / "a.tif")) == len(rows(kept / "SUMMARY.gpkg")) == 2


def test_no_folder_comes_from_mkdtemp(small, monkeypatch):
    monkeypatch.setattr(tempfile, "mkdtemp", lambda *_, **__: pytest.fail("it can hang"))
    run("purvmap", **small, OUTPUT="a.tif", ZONES="zones.shp")
    assert read("a.tif").shape == (30, 40)


def test_progress_is_steady(small):
    log, steps = Log(), []
    log.progressChanged.connect(steps.append)
    run("nullmodeltest", log, **small)
    assert steps == sorted(steps)
    assert np.diff([0, *steps]).max() < 20


@pytest.mark.parametrize(
    ("algorithm", "outputs", "cause"),
    [
        ("nullmodeltest", {"OUTPUT": "records.csv"}, "would overwrite the input"),
        ("maxentmap", {"OUTPUT": "now/../now/a.tif"}, "would overwrite the input"),
        ("nullmodeltest", {"REPORT": "missing/report.html"}, "cannot be written"),
        ("nullmodeltest", {"OUTPUT": "a.csv", "NULL_VALUES": "a.csv"}, "another output"),
        ("maxentmap", {"OUTPUT": "a.png"}, "tif"),
    ],
)
def test_outputs_are_checked_before_any_work(small, algorithm, outputs, cause):
    before, log = snapshot(), Log()
    assert cause in refusal(algorithm, feedback=log, **small, **outputs)
    assert not log.lines
    assert snapshot() == before


@pytest.mark.parametrize(
    ("algorithm", "name", "file"),
    [
        ("purvmap", "RESIDUALS", "old.tif"),
        ("nullmodeltest", "NULL_VALUES", "old.csv"),
        ("nullmodeltest", "NULL_VALUES", "old.gpkg"),
    ],
)
def test_a_full_disk_fails_the_process_and_spares_earlier_files(
    qgis_process, small, algorithm, name, file
):
    resource, signal = pytest.importorskip("resource"), pytest.importorskip("signal")

    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    small["PREDICTORS"] = write_layers("large", climate(shape=(150, 150)))
    Path(file).write_text("earlier")
    before = snapshot()
    given = small | {"OUTPUT": f"new.{'tif' if 'tif' in file else 'csv'}", name: file}
    given |= {"REPLICATES": 4000, "BACKGROUND": 200} if algorithm == "nullmodeltest" else {}
    done = qgis_process.call(
        "run", f"nichecheck:{algorithm}", "--", *as_arguments(given), preexec_fn=fill_the_disk
    )
    assert done.returncode == 1
    assert re.search("Could not write|could not be read or written", done.stderr), done.stderr
    assert snapshot() == before


def test_an_inputs_style_is_not_replaced(small):
    Path("records.qml").write_text("mine")
    run("maxentmap", **small, OUTPUT="records.tif")
    assert Path("records.qml").read_text() == "mine"


def test_fits_that_do_not_converge_are_counted(small, monkeypatch):
    monkeypatch.setattr(maxent_path, "MOST_ITERATIONS", 1)
    results = run("nullmodeltest", **small, REPLICATES=19)
    assert by_species(results["OUTPUT"])["Aus bus"]["unconverged_fits"] > 0
    assert "stopped short of the optimum" in results["log"]


def fail_fits(monkeypatch, count, error):
    """Fail so many null sets, and no species."""
    fit, failing = Maxent.fit, set()

    def fit_or_fail(engine, batch):
        sums = batch.presences.sum(axis=(1, 2)).tolist()
        if not batch.precise and len(failing) < count:
            failing.add(sums[0])
        if not batch.precise and failing.intersection(sums):
            raise error
        return fit(engine, batch)

    monkeypatch.setattr(Maxent, "fit", fit_or_fail)


def test_a_few_failed_null_fits_are_counted_against_the_species(small, monkeypatch):
    fail_fits(monkeypatch, 1, FloatingPointError("overflow"))
    given = {"SPECIES": "Aus bus", "REPLICATES": 199, "NULL_VALUES": "memory:", "REPORT": "r.html"}
    results = run("nullmodeltest", **small, **given)
    (row,), values = rows(results["OUTPUT"]), [one["auc"] for one in rows(results["NULL_VALUES"])]
    failed, higher = values.count(None), sum(auc >= row["auc"] for auc in values if auc)
    assert row["failed_fits"] == failed > 0
    assert row["p_value"] == (1 + failed + higher) / 200
    assert f"{failed} fits failed" in Path("r.html").read_text(encoding="utf-8")


def test_many_failed_null_fits_give_no_verdict(small, monkeypatch):
    fail_fits(monkeypatch, 20, np.linalg.LinAlgError("singular"))
    (row,) = rows(run("nullmodeltest", **small, SPECIES="Aus bus", REPLICATES=99)["OUTPUT"])
    assert "null fits failed (LinAlgError: singular)" in row["status"]
    assert row["significant"] is row["p_value"] is None


@pytest.mark.parametrize("error", [ValueError, IndexError])
def test_a_fault_in_a_fit_is_not_taken_for_a_result(small, monkeypatch, error):
    fail_fits(monkeypatch, 1, error("a fault"))
    with pytest.raises(Exception, match="a fault"):
        run("nullmodeltest", **small, REPLICATES=99)


def test_names_stay_text(small):
    small["OCCURRENCES"] = write_records(
        "é ü.csv", [(name, *own[1:]) for name in NAMES for own in two_species()[:8]]
    )
    small["PREDICTORS"][0] = small["PREDICTORS"][0].rename("<i>$_^$.tif")
    Path("my résultats").mkdir()
    run(
        "nullmodeltest",
        **small,
        REPLICATES=19,
        OUTPUT="my résultats/a.csv",
        POINTS="my résultats/a.gpkg",
        REPORT="test.html",
    )
    run("maxentmap", **small, OUTPUT="my résultats/a.tif", REPORT="map.html")
    run("purvmap", **small, REPORT="purv.html")
    assert set(by_species("my résultats/a.csv")) == {"'=1+1", *NAMES[1:]}
    assert set(by_species("my résultats/a.gpkg")) == set(NAMES)
    dataset = gdal.Open("my résultats/a.tif")
    assert {dataset.GetRasterBand(band + 1).GetDescription() for band in range(6)} == set(NAMES)
    for report in ("test.html", "map.html", "purv.html"):
        text = Path(report).read_text(encoding="utf-8")
        assert not re.search("<[bi]>", text)
        assert "&lt;i&gt;" in text
