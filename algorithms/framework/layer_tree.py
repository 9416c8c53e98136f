"""Groups in the Layers panel that put a run's results in order, whatever order they load in."""

from __future__ import annotations

from typing import Any

from qgis import utils
from qgis.core import (
    QgsLayerTreeGroup,
    QgsLayerTreeLayer,
    QgsLayerTreeNode,
    QgsMapLayer,
    QgsProject,
    QgsRasterLayer,
    QgsSettings,
)
from qgis.PyQt.QtXml import QDomDocument

FEATURES, MAPS, TABLES = range(3)
"""From the top down."""
MOST_BANDS = 30
"""Each gets a layer, and each layer holds the file open."""
Rank = tuple[int, ...]


class Group:
    """It appears with its first layer, at the top. Of its maps, only the highest is switched on."""

    def __init__(self, title: str, parent: Group | None = None, rank: Rank = ()) -> None:
        """A group inside another counts as one map there, and shows one layer at a time."""
        self._title, self._parent, self._rank = title, parent, rank
        self._node: Any = None
        self._members: dict[Rank, QgsLayerTreeNode] = {}

    def take(self, layer: QgsMapLayer, rank: Rank) -> None:
        """Move a layer here from where QGIS put it, which may be this very group."""
        loaded = layer.project().layerTreeRoot().findLayer(layer)
        kind = (
            MAPS if isinstance(layer, QgsRasterLayer) else FEATURES if layer.isSpatial() else TABLES
        )
        node = QgsLayerTreeLayer(layer)
        # QGIS 3.22 opens a new legend only when this changes.
        node.setExpanded(False)
        self._insert(node, (kind, *rank), _top_of(loaded))
        loaded.parent().removeChildNode(loaded)
        node.setExpanded(True)
        self._show_highest_map()

    def _insert(self, node: QgsLayerTreeNode, rank: Rank, top: QgsLayerTreeGroup) -> None:
        if self._node is None:
            self._node = QgsLayerTreeGroup(self._title)
            if self._parent:
                self._parent._insert(self._node, (MAPS, *self._rank), top)
            else:
                top.insertChildNode(0, self._node)
        below = min((other for other in self._members if other > rank), default=None)
        place = -1 if below is None else self._node.children().index(self._members[below])
        self._node.insertChildNode(place, node)
        self._members[rank] = node

    def _show_highest_map(self) -> None:
        maps = [self._members[rank] for rank in sorted(self._members) if rank[0] == MAPS]
        for number, node in enumerate(maps):
            node.setItemVisibilityChecked(number == 0)
            node.setExpanded(number == 0)
        if self._parent:
            self._node.setIsMutuallyExclusive(True, 0)
            self._parent._show_highest_map()
        else:
            _select(self._node.findLayers()[0].layer())


def move_to_top(layer: QgsMapLayer) -> None:
    """QGIS puts a result above the selected layer, where others may cover it."""
    loaded = layer.project().layerTreeRoot().findLayer(layer)
    _top_of(loaded).insertLayer(0, layer)
    loaded.parent().removeChildNode(loaded)
    _select(layer)


def switch_off(project: QgsProject, source: str) -> None:
    """Untick the layers of a source that are being drawn."""
    for node in project.layerTreeRoot().findLayers():
        if node.isVisible() and node.layer() and node.layer().source() == source:
            node.setItemVisibilityChecked(False)


def take_bands(layer: QgsRasterLayer, parent: Group, rank: Rank) -> None:
    """Show a raster as a layer per band, since a layer can draw only one."""
    name, count = layer.name(), layer.bandCount()
    listed = f"the first {MOST_BANDS} of " if count > MOST_BANDS else ""
    group = Group(f"{name} ({listed}{count:,} bands)", parent, rank)
    for band in range(1, min(count, MOST_BANDS) + 1):
        shown = layer if band == 1 else layer.project().addMapLayer(layer.clone())
        _draw_band(shown, band)
        # QGIS calls a band "Band 1: its name".
        description = layer.bandName(band).partition(": ")[2].removesuffix(" (Gray)")
        shown.setName(f"{description or band} ({name})")
        group.take(shown, (band,))


def _draw_band(layer: QgsRasterLayer, band: int) -> None:
    # In QGIS 3.22 a paletted renderer has no method that changes its band.
    document = QDomDocument()
    layer.exportNamedStyle(document)
    document.elementsByTagName("rasterrenderer").at(0).toElement().setAttribute("band", band)
    layer.importNamedStyle(document, QgsMapLayer.StyleCategory.Symbology)


def _top_of(loaded: QgsLayerTreeLayer) -> QgsLayerTreeGroup:
    """The root, or the group that the user has chosen for all results of Processing."""
    root = loaded.layer().project().layerTreeRoot()
    chosen = QgsSettings().value("Processing/Configuration/RESULTS_GROUP_NAME")
    group = root.findGroup(chosen) if chosen else None
    return root if group is None else group


def _select(layer: QgsMapLayer) -> None:
    if utils.iface:
        utils.iface.layerTreeView().setCurrentLayer(layer)
        utils.iface.layerTreeView().scrollToTop()
