"""NicheCheck, a QGIS Processing plugin. Importing it needs no QGIS, so `core` serves elsewhere."""

from __future__ import annotations


def classFactory(iface: object) -> object:
    """QGIS's entry point."""
    from .plugin import Plugin

    return Plugin(iface)
