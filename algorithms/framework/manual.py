"""Links to the manual that ships with the plugin, and the window that shows it in the desktop."""

from __future__ import annotations

from html import escape
from pathlib import Path
from typing import Any, ClassVar

from qgis.PyQt.QtCore import Qt, QUrl, pyqtSlot
from qgis.PyQt.QtGui import QDesktopServices, QImage, QTextDocument
from qgis.PyQt.QtWidgets import QDialog, QTextBrowser, QToolBar, QVBoxLayout

DOCS = Path(__file__).parents[2] / "docs"
SCHEME = "nichecheck"
MARGINS = 40
"""Pixels of the window's width that the frame and the scroll bar take."""


def page_url(algorithm: str) -> str:
    """The address of an algorithm's page."""
    url = QUrl.fromLocalFile(str(DOCS / "algorithms" / f"{algorithm}.md"))
    if ManualWindow.listening:
        url.setScheme(SCHEME)
    return bytes(url.toEncoded()).decode()


def page_link(algorithm: str) -> str:
    """The last line of a help panel."""
    return f'<a href="{escape(page_url(algorithm))}">Its page in the manual</a>'


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, url: QUrl) -> Any:
        """Shrink a picture to the page's width, which Markdown cannot ask for."""
        resource = super().loadResource(kind, url)
        if kind != QTextDocument.ResourceType.ImageResource or not resource:
            return resource
        picture = QImage.fromData(resource)
        width = min(picture.width(), self.width() - MARGINS)
        return picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)


class ManualWindow(QDialog):
    """The pages are Markdown, which few computers have a program for."""

    listening: ClassVar[bool] = False

    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        self.setWindowTitle("NicheCheck manual")
        self.resize(900, 700)
        self.browser, bar = _Browser(openExternalLinks=True), QToolBar()
        bar.addAction("Back", self.browser.backward)
        for title, page in (("Algorithms", "algorithms.md"), ("Tutorial", "tutorial.md")):
            url = QUrl.fromLocalFile(str(DOCS / page))
            bar.addAction(title, lambda url=url: self.browser.setSource(url))
        layout = QVBoxLayout(self)
        layout.addWidget(bar)
        layout.addWidget(self.browser)
        QDesktopServices.setUrlHandler(SCHEME, self.show_page)
        ManualWindow.listening = True

    @pyqtSlot(QUrl)
    def show_page(self, url: QUrl) -> None:
        """Open an address of `page_url`."""
        page = QUrl(url)
        page.setScheme("file")
        self.browser.setSource(page)
        self.show()
        self.raise_()

    def remove(self) -> None:
        """Stop answering links."""
        QDesktopServices.unsetUrlHandler(SCHEME)
        ManualWindow.listening = False
        self.deleteLater()
