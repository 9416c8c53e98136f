"""Registers the Processing provider."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication

from .algorithms.framework.manual import ManualWindow
from .algorithms.provider import Provider


class Plugin:
    """The desktop calls `initGui`; qgis_process calls only `initProcessing`."""

    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._provider: Provider | None = None
        self._manual: ManualWindow | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)
            # The chains find their steps, and so their outputs, only once the provider is listed.
            self._provider.refreshAlgorithms()

    def initGui(self) -> None:
        self.initProcessing()
        if self._iface:
            self._manual = ManualWindow(self._iface.mainWindow())

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider(Provider.ID)
        if self._manual:
            self._manual.remove()
        self._provider = self._manual = None
