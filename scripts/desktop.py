"""Usage: desktop.py ZIP FOLDER [MANUAL_IMAGES]. Follows the tutorial in the real QGIS desktop.

It fails unless the results are those that the tutorial describes. Every screenshot stays in a new
folder inside FOLDER, and those that the tutorial shows are also saved in MANUAL_IMAGES.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import harness
from PIL import Image
from qgis.core import Qgis

SCRIPTS = Path(__file__).resolve().parent


def tour(folder: Path) -> dict[str, Any]:
    """Run every dialog of the checkout, and return what each did. Pictures stay in the folder."""
    return _in_desktop("desktop_tour.py", folder, QGIS_PLUGINPATH=str(harness.home() / "plugins"))


def tutorial(archive: Path, folder: Path) -> dict[str, Any]:
    """Install a zip into a clean profile and follow the tutorial. Otherwise as `tour`."""
    shutil.copy(archive, folder / "nichecheck.zip")
    return _in_desktop("desktop_tutorial.py", folder)


def _in_desktop(script: str, folder: Path, **variables: str) -> dict[str, Any]:
    environment = os.environ | variables
    environment |= {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(SCRIPTS),
        "QT_QPA_PLATFORM": "xcb",
    }
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1366x768x24"]
    qgis = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", str(folder / "profiles")]
    command = [*screen, *qgis, "--code", str(SCRIPTS / script)]
    subprocess.run(command, env=environment, cwd=folder, timeout=1800, check=True)
    return dict(json.loads((folder / "found.json").read_text(encoding="utf-8")))


def save_pictures(folder: Path, images: Path) -> None:
    """Save the screenshots that the tutorial shows. A palette makes them a third of the size."""
    text = (harness.CHECKOUT / "docs/tutorial.md").read_text(encoding="utf-8")
    for name in re.findall(r"\(images/(.+?)\)", text):
        picture = Image.open(folder / name).convert("RGB")
        picture.quantize(method=Image.FASTOCTREE).save(images / name, optimize=True)


def main(archive: Path, parent: Path, images: Path | None = None) -> None:
    version = Qgis.QGIS_VERSION.partition("-")[0]
    folder = Path(tempfile.mkdtemp(prefix=f"tutorial-{version}-", dir=parent)).absolute()
    tutorial(archive, folder)
    if images:
        save_pictures(folder, images)
    print(f"The tutorial works on QGIS {version}. Its screenshots are in {folder}.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
