"""Processing's feature filter and limit, for the tables that QGIS does not open itself."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from qgis.core import (
    QgsExpression,
    QgsExpressionContext,
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsFields,
)

from ...core.errors import NicheCheckError

NO_LIMIT = -1


@dataclass(frozen=True)
class RowFilter:
    """The first `limit` rows for which the expression holds. By default, every row."""

    expression: str = ""
    limit: int = NO_LIMIT
    context: QgsExpressionContext = field(default_factory=QgsExpressionContext)

    @property
    def keeps_all(self) -> bool:
        """Whether there is neither a filter nor a limit."""
        return not self.expression and self.limit == NO_LIMIT

    def request(self) -> QgsFeatureRequest:
        """The filter as a request for features."""
        request = QgsFeatureRequest().setLimit(self.limit).setExpressionContext(self.context)
        return request.setFilterExpression(self.expression) if self.expression else request

    def apply(self, header: list[str], rows: Iterator[Sequence[Any]]) -> Iterator[Sequence[Any]]:
        """The rows of text that pass. An empty cell is NULL."""
        passing = self._matching(header, rows) if self.expression else rows
        return passing if self.limit == NO_LIMIT else islice(passing, self.limit)

    def _matching(
        self, header: list[str], rows: Iterator[Sequence[Any]]
    ) -> Iterator[Sequence[Any]]:
        fields, positions = QgsFields(), []
        for position, name in enumerate(header):
            if name and fields.append(QgsField(name)):
                positions.append(position)
        expression, feature = QgsExpression(self.expression), QgsFeature(fields)
        context = QgsExpressionContext(self.context)
        context.setFields(fields)
        for row in rows:
            feature.setAttributes([row[position] or None for position in positions])
            context.setFeature(feature)
            holds = expression.evaluate(context)
            if problem := expression.parserErrorString() or expression.evalErrorString():
                raise NicheCheckError(f"the filter {self.expression!r} fails: {problem.strip()}")
            if holds:
                yield row
