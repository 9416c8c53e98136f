"""Usage: chains.py [ID ...]. Writes the chains of chain_recipes.py into algorithms/models.

A chain's inputs are copies of its steps' own, so run this when those change. Use QGIS 3.22: it
cannot read the models of later versions, whose outputs also have other names.
"""

from __future__ import annotations

import sys
from typing import Any
from xml.etree import ElementTree

import harness
from chain_recipes import RECIPES, Expression, Input, OutputOf, Recipe, Step
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildDependency,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis.core import QgsProcessingParameterDefinition as Definition
from qgis.PyQt.QtCore import QPointF

ROWS = 14
"""Inputs in a column of the Model Designer."""


def reading_parameters(inputs: set[str]) -> list[str]:
    """The parameters that say how to read these inputs. An error may ask for any of them."""
    from nichecheck.algorithms.steps import collections, predictors, projection, records

    definitions = [
        *predictors.categorical(),
        *(projection.pairing() if inputs & {"PROJECTION", "SCENARIOS"} else ()),
        *records.fields(),
        *(collections.fields() if "COLLECTIONS" in inputs else ()),
        records.encoding(),
        predictors.warp(),
    ]
    return [definition.name() for definition in definitions]


def algorithm_of(step: Step) -> Any:
    return QgsApplication.processingRegistry().algorithmById(f"nichecheck:{step.algorithm}")


def inputs_of(recipe: Recipe) -> list[Any]:
    """Each input as the first step that has it defines it, with the recipe's changes."""
    known = {definition.name(): definition for definition in recipe.extra_inputs()}
    for step in recipe.steps:
        known = {
            definition.name(): definition
            for definition in algorithm_of(step).parameterDefinitions()
        } | known
    given = [*recipe.essential, *recipe.advanced]
    reading = [name for name in reading_parameters(set(given)) if name in known]
    inputs = [known[name].clone() for name in dict.fromkeys([*given, *reading, "THREADS"])]
    for definition in inputs:
        flags = definition.flags() | Definition.FlagAdvanced
        if definition.name() in recipe.essential:
            flags &= ~Definition.FlagAdvanced
        if definition.name() in recipe.required:
            flags &= ~Definition.FlagOptional
        definition.setFlags(flags)
        definition.setHelp(recipe.help.get(definition.name(), definition.help()))
    return inputs


def source_of(value: Any) -> Any:
    if isinstance(value, Expression):
        return Source.fromExpression(value.text)
    if isinstance(value, Input):
        return Source.fromModelParameter(value.name)
    if isinstance(value, OutputOf):
        return Source.fromChildOutput(*value)
    return Source.fromStaticValue(value)


def child_of(step: Step, offered: set[str], place: QPointF) -> Any:
    algorithm = algorithm_of(step)
    child = QgsProcessingModelChildAlgorithm(algorithm.id())
    child.setChildId(step.algorithm)
    child.setDescription(algorithm.displayName())
    child.setPosition(place)
    for definition in algorithm.parameterDefinitions():
        name = definition.name()
        if name in step.values:
            value = step.values[name]
            parts = value if isinstance(value, list) else [value]
            child.addParameterSources(name, list(map(source_of, parts)))
        elif name in offered and not definition.isDestination():
            child.addParameterSources(name, [Source.fromModelParameter(name)])
        elif not definition.isDestination() and not definition.flags() & Definition.FlagOptional:
            # QGIS 3.22 calls a model invalid if a step relies on a default.
            child.addParameterSources(name, [Source.fromStaticValue(definition.defaultValue())])
    outputs = {}
    for row, (name, source) in enumerate(step.outputs.items()):
        defined = algorithm.parameterDefinition(source) or algorithm.outputDefinition(source)
        outputs[name] = output = QgsProcessingModelOutput(name, defined.description())
        output.setMandatory(source in step.required)
        output.setChildId(step.algorithm)
        output.setChildOutputName(source)
        output.setPosition(QPointF(place.x() + 330, place.y() + 45 * (row + 1)))
    child.setModelOutputs(outputs)
    if step.after:
        child.setDependencies([QgsProcessingModelChildDependency(step.after)])
    return child


def build(recipe: Recipe) -> Any:
    """The model, laid out with its inputs on the left and its outputs on the right."""
    model = QgsProcessingModelAlgorithm(recipe.title, "Ready-made chains")
    inputs = inputs_of(recipe)
    for number, definition in enumerate(inputs):
        component = QgsProcessingModelParameter(definition.name())
        component.setPosition(QPointF(130 + 230 * (number // ROWS), 50 + 55 * (number % ROWS)))
        model.addModelParameter(definition, component)
    model.setParameterOrder([definition.name() for definition in inputs])
    left = 260 + 230 * -(-len(inputs) // ROWS)
    for number, step in enumerate(recipe.steps):
        place = QPointF(left + 40 * number, 60 + 55 * ROWS * number // len(recipe.steps))
        model.addChildAlgorithm(child_of(step, {definition.name() for definition in inputs}, place))
    model.updateDestinationParameters()
    description = " ".join(recipe.description.split())
    model.setHelpContent(
        {
            # QGIS takes the help of a model's parameters from here as it loads one.
            **{definition.name(): definition.help() for definition in inputs},
            **{
                f"{step.algorithm}:{name}": definition.help()
                for step in recipe.steps
                for name, output in step.outputs.items()
                if (definition := algorithm_of(step).parameterDefinition(output))
            },
            "ALG_CREATOR": "NicheCheck contributors",
            "ALG_DESC": description,
            "SHORT_DESCRIPTION": description.partition(". ")[0] + ".",
        }
    )
    return model


def main(ids: list[str]) -> None:
    if not Qgis.QGIS_VERSION.startswith("3.22"):
        sys.exit(__doc__)
    harness.link_package()
    harness.start_qgis()
    for name in ids or RECIPES:
        path, model = harness.CHECKOUT / f"algorithms/models/{name}.model3", build(RECIPES[name])
        valid, issues = model.validate()
        if not valid:
            sys.exit("\n".join(issues))
        model.toFile(str(path))
        # Qt writes attributes in a random order, which would change every line each time.
        text = ElementTree.canonicalize(from_file=path).replace("></Option>", "/>")
        path.write_text(f"<!DOCTYPE model>\n{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
