"""Usage: desktop.py FOLDER. Runs desktop_tour.py in the real QGIS desktop, under Xvfb."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import harness

TUTORIAL_PICTURES = (
    "nullmodeltest-dialog",
    "nullmodeltest-result",
    "purvmap-dialog",
    "purvmap-result",
    "checkprojection-model",
)


def tour(folder: Path) -> dict[str, Any]:
    """Leave the screenshots in a folder, and return what each dialog did."""
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "QT_QPA_PLATFORM": "xcb",
        "QGIS_PLUGINPATH": str(harness.home() / "plugins"),
    }
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1366x768x24"]
    qgis = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", str(folder / "profiles")]
    script = ["--code", str(Path(__file__).with_name("desktop_tour.py"))]
    subprocess.run([*screen, *qgis, *script], env=environment, cwd=folder, timeout=600, check=True)
    return dict(json.loads((folder / "tour.json").read_text(encoding="utf-8")))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        tour(Path(scratch))
        for name in TUTORIAL_PICTURES:
            shutil.copy(Path(scratch, f"{name}.png"), sys.argv[1])
