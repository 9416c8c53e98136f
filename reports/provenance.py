"""What made a result, as every report and raster records it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .methods import software
from .page import END, table_html, tag


@dataclass(frozen=True)
class Provenance:
    """A run, described without the path of its user's home folder."""

    title: str
    date: str
    inputs: Mapping[str, Sequence[str]]
    """The names of the files and layers, by the label of their parameter."""
    command: str
    remarks: Sequence[str]
    """Where to run the command, and what it cannot express."""

    def added_to(self, report: str) -> str:
        """A finished page, with a last section."""
        rows = [(label, ", ".join(names)) for label, names in self.inputs.items()]
        parts = [
            tag("h2", "What made this report"),
            tag("p", f"{self.title}, in {software()}, on {self.date}."),
            table_html(["Input", "Files"], rows),
            tag("p", " ".join(["This command repeats the run.", *self.remarks])),
            tag("pre", self.command),
        ]
        return "\n".join([report.removesuffix(END), *parts, END])

    def metadata(self) -> dict[str, str]:
        """The items of a GeoTIFF, which QGIS shows among a layer's information."""
        inputs = "; ".join(f"{label}: {', '.join(names)}" for label, names in self.inputs.items())
        items = {
            "TIFFTAG_SOFTWARE": software(),
            "NICHECHECK_DATE": self.date,
            "NICHECHECK_INPUTS": inputs,
            "NICHECHECK_COMMAND": self.command,
            "NICHECHECK_REMARKS": " ".join(self.remarks),
        }
        return {key: text for key, text in items.items() if text}
