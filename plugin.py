"""Registers the Processing provider."""

from __future__ import annotations

from qgis.core import QgsApplication

from .algorithms.provider import Provider


class Plugin:
    """The desktop calls `initGui`; qgis_process calls only `initProcessing`."""

    def __init__(self) -> None:
        self._provider: Provider | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)
            # The chains find their steps, and so their outputs, only once the provider is listed.
            self._provider.refreshAlgorithms()

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider(Provider.ID)
        self._provider = None
