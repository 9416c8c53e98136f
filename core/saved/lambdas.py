"""The text of maxent.jar's .lambdas files. Each line is `name, coefficient, a, b`:

    v, v^2, v*w   (f - a) / (b - a), with f the value, square or product
    'v            a hinge that rises from a to b
    `v            a hinge that falls from a to b
    (t<v)         1 from t up
    (v=c)         1 in the class c

The linear line of a predictor gives its clamping range, so it is there even with coefficient 0.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping

from ..errors import NicheCheckError
from ..models.maxent.function import LARGEST_FLOAT, Feature, MaxentFunction, maxent_function
from ..models.model import Model, Scale

CONSTANTS = ("linearPredictorNormalizer", "densityNormalizer", "numBackgroundPoints", "entropy")
_THRESHOLD = re.compile(r"\(([^<]+)<(.+)\)")
_CLASS = re.compile(r"\((.+)=([^=]+)\)")


def to_lambdas(model: Model, background_cells: int, names: Mapping[str, str]) -> str:
    """The text for one model. `names` gives the name in the file of each predictor it may use."""
    function = maxent_function(model.function)
    linear = {feature.predictors[0] for feature in function.features if feature.kind == "linear"}
    clamps = [
        Feature("linear", (name,), 0.0, low, high)
        for name, (low, high) in function.ranges.items()
        if name in names and name not in linear and low < high
    ]
    # The jar clamps a predictor only in the lines after its linear one.
    ordered = sorted((*clamps, *function.features), key=lambda feature: feature.kind != "linear")
    lines = [_line(feature, names) for feature in ordered]
    constants = (float(model.scale.log_normaliser), 1.0, background_cells, model.scale.entropy)
    lines += [f"{key}, {value}" for key, value in zip(CONSTANTS, constants)]
    return "\n".join(lines) + "\n"


def _line(feature: Feature, names: Mapping[str, str]) -> str:
    first, last = names[feature.predictors[0]], names[feature.predictors[-1]]
    label = {
        "linear": first,
        "quadratic": f"{first}^2",
        "product": f"{first}*{last}",
        "hinge": f"'{first}" if feature.start < feature.end else f"`{first}",
        "threshold": f"({feature.start}<{first})",
        "class": f"({first}={feature.start})",
    }[feature.kind]
    is_step = feature.kind in ("threshold", "class")
    low, high = (0.0, 1.0) if is_step else sorted((feature.start, feature.end))
    return f"{label}, {feature.coefficient}, {low}, {high}"


def from_lambdas(text: str) -> tuple[Model, int, list[str]]:
    """The model, its number of background cells, and its categorical predictors.

    An error's sentence calls the file "it".

    >>> text = "rain, 2, 0, 10\\nlinearPredictorNormalizer, 2\\ndensityNormalizer, 4\\n"
    >>> model, cells, _ = from_lambdas(text + "numBackgroundPoints, 9\\nentropy, 2")
    >>> import numpy as np
    >>> model.predict({"rain": np.array([99.0])}, "raw").astype(float).round(4).tolist(), cells
    ([0.25], 9)
    """
    constants: dict[str, float] = {}
    rows = []
    for number, line in enumerate(text.splitlines(), 1):
        name, *fields = (part.strip() for part in line.rsplit(",", 3))
        if name in CONSTANTS and len(fields) == 1:
            constants[name] = _number(fields[0], number)
        elif name and len(fields) == 3:
            rows.append((number, name, [_number(field, number) for field in fields]))
        elif line.strip():
            raise _damaged(number, "is not 'name, coefficient, minimum, maximum'")
    if missing := [key for key in CONSTANTS if key not in constants]:
        raise NicheCheckError(
            f"It lacks {', '.join(missing)}, so it is cut short or not a model of maxent.jar 3."
        )
    if not rows or constants["densityNormalizer"] <= 0:
        raise NicheCheckError("It is damaged: it needs features, and a densityNormalizer above 0.")

    parsed = [(number, _feature(number, name, *numbers)) for number, name, numbers in rows]
    ranges = {f.predictors[0]: (f.start, f.end) for _, f in parsed if f.kind == "linear"}
    classed = list(dict.fromkeys(f.predictors[0] for _, f in parsed if f.kind == "class"))
    for number, feature in parsed:
        if any((name in ranges) == (feature.kind == "class") for name in feature.predictors):
            raise _damaged(number, "needs one linear line for a continuous predictor, else none")
        if feature.coefficient and not feature.is_computable:
            raise _damaged(number, "has a minimum that equals its maximum")
    function = MaxentFunction(tuple(f for _, f in parsed if f.coefficient), ranges)
    normaliser = constants["linearPredictorNormalizer"] + math.log(constants["densityNormalizer"])
    scale = Scale(normaliser, constants["entropy"], highest_raw=1.0)
    return Model(function, scale), int(constants["numBackgroundPoints"]), classed


def _feature(line: int, label: str, coefficient: float, low: float, high: float) -> Feature:
    if low > high:
        raise _damaged(line, "has a minimum above its maximum")
    if match := _THRESHOLD.fullmatch(label):
        knot = _number(match[1], line)
        return Feature("threshold", (match[2],), coefficient, knot, knot)
    if match := _CLASS.fullmatch(label):
        code = _number(match[2], line)
        return Feature("class", (match[1],), coefficient, code, code)
    if label[0] in "'`":
        ends = (low, high) if label[0] == "'" else (high, low)
        return Feature("hinge", (label[1:],), coefficient, *ends)
    if label.endswith("^2"):
        return Feature("quadratic", (label[:-2],) * 2, coefficient, low, high)
    first, star, second = label.partition("*")
    if star:
        return Feature("product", (first, second), coefficient, low, high)
    return Feature("linear", (label,), coefficient, low, high)


def _number(text: str, line: int) -> float:
    try:
        if abs(float(text)) < LARGEST_FLOAT:
            return float(text)
    except ValueError:
        pass
    raise _damaged(line, f"has '{text[:40]}' where a number belongs")


def _damaged(line: int, fault: str) -> NicheCheckError:
    return NicheCheckError(f"It is damaged, or not a .lambdas file: line {line} {fault}.")
