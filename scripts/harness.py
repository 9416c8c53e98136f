"""Runs the checkout as a plugin, for the demo, the tests and the benchmarks."""

from __future__ import annotations

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parent.parent
SHARED = CHECKOUT.parent / "shared"


@cache
def home() -> Path:
    """A temporary folder for QGIS's profiles, in which the checkout is called nichecheck."""
    folder = Path(tempfile.mkdtemp(prefix="nichecheck-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    (folder / "plugins").mkdir()
    (folder / "plugins" / "nichecheck").symlink_to(CHECKOUT)
    return folder


def link_package() -> None:
    """Make `import nichecheck` find the checkout, whatever its folder is called."""
    sys.path.insert(0, str(home() / "plugins"))


def module_of(path: Path) -> str:
    """The name under which a source file is imported."""
    return ".".join(["nichecheck", *path.relative_to(CHECKOUT).with_suffix("").parts])


def modules_with_examples(*folders: str) -> list[str]:
    """The modules in some folders whose docstrings have examples."""
    files = [path for folder in folders for path in sorted((CHECKOUT / folder).rglob("*.py"))]
    return [module_of(path) for path in files if ">>>" in path.read_text(encoding="utf-8")]


@cache
def start_qgis() -> Any:
    """Start QGIS in this process, with Processing and the plugin."""
    os.environ.update(QT_QPA_PLATFORM="offscreen", QGIS_CUSTOM_CONFIG_PATH=str(home() / "own"))
    from qgis.core import QgsApplication

    application = QgsApplication([], True)
    application.initQgis()
    sys.path.append(str(Path(application.pkgDataPath(), "python", "plugins")))
    import nichecheck
    from processing.core.Processing import Processing

    Processing.initialize()
    plugin = nichecheck.classFactory(None)
    plugin.initProcessing()
    return application, plugin


class QgisProcess:
    """qgis_process in a clean profile, with the plugin enabled."""

    def __init__(self, plugins: Path | None = None) -> None:
        search = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        folder = Path(shutil.which("qgis_process", path=search) or "qgis_process").parent
        # Debian's wrapper passes a flag that its own binary refuses.
        self.program = shutil.which("qgis_process.bin", path=folder) or str(folder / "qgis_process")
        self.environment = os.environ | {
            "PATH": search,
            "QT_QPA_PLATFORM": "offscreen",
            "QGIS_PLUGINPATH": str(plugins or home() / "plugins"),
            "QGIS_CUSTOM_CONFIG_PATH": tempfile.mkdtemp(dir=home()),
        }
        self.call("plugins", "enable", "nichecheck").check_returncode()

    def call(self, *arguments: str, **options: Any) -> subprocess.CompletedProcess[str]:
        """Run the program and collect what it prints."""
        command = [self.program, *arguments]
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, **options
        )

    def run(self, algorithm: str, **parameters: Any) -> dict[str, Any]:
        """Run one of the plugin's algorithms, and return its results."""
        done = self.call(
            "--json", "run", f"nichecheck:{algorithm}", "--", *as_arguments(parameters)
        )
        if done.returncode:
            raise RuntimeError(done.stdout + done.stderr)
        return dict(json.loads(done.stdout[done.stdout.index("{") :])["results"])


def as_arguments(parameters: dict[str, Any]) -> list[str]:
    """KEY=value words. A list repeats its key."""
    listed = {
        key: value if isinstance(value, list) else [value] for key, value in parameters.items()
    }
    return [f"{key}={value}" for key, values in listed.items() for value in values]
