"""Which bands hold classes, and matching the classes of two bands by their names."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...core.errors import NicheCheckError
from .bands import Band
from .files import open_source
from .labels import Labels
from .names import distinct, position_of
from .sampling import stored_sample


def classify(
    bands: Sequence[Band],
    categorical: Sequence[str],
    continuous: Sequence[str],
    note: Callable[[str], None],
) -> list[Band]:
    """The bands with the categorical ones last, given the names of some of either kind."""
    names = distinct([band.name for band in bands])
    classed = {position_of(name, names, "CATEGORICAL_BANDS") for name in categorical}
    measured = {position_of(name, names, "CONTINUOUS_BANDS") for name in continuous}
    if both := classed & measured:
        raise NicheCheckError(
            f"'{names[min(both)]}' is in both CATEGORICAL_BANDS and CONTINUOUS_BANDS."
        )
    # Naming one band of a categorical stack says that its other bands are not.
    picked_from = {bands[index].source for index in classed}
    found = []
    for index, band in enumerate(bands):
        if index in classed | measured:
            is_classed = index in classed
        elif band.categorical and band.source not in picked_from:
            is_classed = True
        elif is_classed := holds_named_classes(band):
            note(f"Layer '{names[index]}' has class names, so it is categorical.")
        found.append(replace(band, categorical=is_classed))
    return sorted(found, key=lambda band: band.categorical)


def holds_named_classes(band: Band) -> bool:
    """Whether most of a band's values have names. A measurement may name a few special codes."""
    if not band.labels or (band.scale, band.offset) != (1, 0):
        return False
    dataset = open_source(band.source)
    sample = stored_sample(dataset.GetRasterBand(band.number), band.name)
    named = np.isin(np.unique(sample[~band.nodata.certain(sample)]), list(dict(band.labels)))
    return bool(2 * named.sum() >= len(named))


def recoded(band: Band, training: Labels, warn: Callable[[str], None]) -> Band:
    """A projection band that reads as the training codes of its classes, if both name them.

    A class that the training layer does not name gets a code that it does not use.
    """
    if not training or not band.labels:
        return band
    codes: dict[str, list[int]] = {}
    for code, label in training:
        codes.setdefault(_plain(label), []).append(code)
    unused = min(0, training[0][0], band.labels[0][0]) - 1
    # A code without a name here is not the class that has it in training.
    recoding = dict.fromkeys(dict(training), unused)
    unseen = []
    for code, label in band.labels:
        partners = codes.get(_plain(label), [])
        if len(partners) > 1 and code not in partners:
            raise NicheCheckError(
                f"Class '{label}' of '{band.name}' has the codes {partners} in the training "
                "layer. Give each class its own name, or both layers the same codes."
            )
        if not partners:
            unseen.append(label)
        recoding[code] = code if code in partners else partners[0] if partners else unused
    if len(unseen) == len(band.labels):
        raise NicheCheckError(
            f"The classes of '{band.name}' ({', '.join(unseen[:5])}) share no name with those of "
            f"the training layer ({', '.join(label for _, label in training[:5])}). Name them "
            "alike, or remove one layer's class names if the codes agree."
        )
    if unseen:
        warn(f"The training layer lacks these classes of '{band.name}': {', '.join(unseen)}.")
    changes = tuple(sorted((old, new) for old, new in recoding.items() if old != new))
    return replace(band, recoding=changes)


def _plain(label: str) -> str:
    return " ".join(label.casefold().replace("_", " ").split())
