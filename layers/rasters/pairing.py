"""Pairing training layers with projection layers, by what their names have in common."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence

from ...core.arrays import Floats
from ...core.errors import NicheCheckError

PAIRINGS = ("name", "order")
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_BIO = re.compile(r"(?<![a-z])bio(?:clim|c)?[\W_]*(?:10_(?=\d\d?(?![\dms])))?0*([1-9]|1\d)(?!\d)")
_CMIP5_BIO = re.compile(r"[a-z]{2}(?:\d\d|lgm|mid)bi(?:[57]0)?([1-9]|1\d)")
_SYNONYMS = {"alt": "elev", "altitude": "elev", "elevation": "elev", "dem": "elev"}
_PERIOD = re.compile(
    r"(?<![a-z\d])(?:(?:19|2[01])\d\ds?|(?:ssp|rcp)_?\d+|current|present|future|past|lgm)(?![a-z\d])"
)
_BAND = re.compile(r" band (\d+)$")


def pair_layers(training: Sequence[str], projection: Sequence[str], by: str = "name") -> list[int]:
    """For each training layer, the position of its partner. Spare projection layers are unused.

    >>> pair_layers(["wc2.1_30s_bio_1", "wc2.1_30s_bio_10"], ["bio10_2070", "bio01_2070"])
    [1, 0]
    """
    listing = f"Training: {', '.join(training)}. Projection: {', '.join(projection)}."
    if by == "order":
        if len(training) != len(projection):
            raise NicheCheckError(f"Pairing by order needs equally many layers. {listing}")
        return list(range(len(training)))

    found: dict[int, int] = {}
    doubtful = []
    for keys in (
        _each(_tokens),
        _each(_bioclim),
        _each(_timeless),
        _distinctive,
        _each(_known_variable),
    ):
        ours, theirs = keys(training), keys(projection)
        for index, key in enumerate(ours):
            partners = [i for i, other in enumerate(theirs) if key and other == key]
            if index in found or index in doubtful or not partners:
                continue
            if len(partners) > 1 or ours.count(key) > 1 or partners[0] in found.values():
                doubtful.append(index)
            elif _bioclim(training[index]) == _bioclim(projection[partners[0]]):
                found[index] = partners[0]
    if len(found) < len(training):
        faults = [
            f"'{name}' {'is ambiguous' if index in doubtful else 'has no partner'}"
            for index, name in enumerate(training)
            if index not in found
        ]
        raise NicheCheckError(
            f"The projection layers cannot be paired by name: {'; '.join(faults)}. {listing} "
            "Rename the layers, or list both in the same order and set PAIR_BY to 'order'."
        )
    return [found[index] for index in range(len(training))]


def looks_rescaled(training: Floats, projection: Floats) -> bool:
    """Whether two (low, high) ranges look a factor of ten or more apart in their units.

    >>> import numpy as np
    >>> looks_rescaled(np.array([14.4, 27.8]), np.array([160.0, 301.0]))
    True
    """
    smaller, larger = sorted([abs(training).max(), abs(projection).max()])
    return bool(smaller > 0 and larger / smaller >= 6)


def _each(key: Callable[[str], Hashable]) -> Callable[[Sequence[str]], list[Hashable]]:
    return lambda names: [key(name) for name in names]


def _tokens(name: str) -> tuple[str, ...]:
    """Words and numbers, whatever their case, separators and leading zeros."""
    words = _TOKEN.findall(name.casefold())
    return tuple(
        str(int(word)) if word.isdecimal() else _SYNONYMS.get(word, word) for word in words
    )


def _bioclim(name: str) -> str | None:
    """The number of a bioclimatic variable, as WorldClim and CHELSA write it."""
    match = _BIO.search(name.casefold()) or _CMIP5_BIO.fullmatch(name.casefold())
    return match[1] if match and not _BAND.search(name) else None


def _timeless(name: str) -> tuple[str, ...] | None:
    """The words and numbers that remain without a year, a period or a scenario."""
    words = _tokens(_PERIOD.sub(" ", name.casefold()))
    return None if _BAND.search(name) or all(map(str.isdecimal, words)) else words


def _known_variable(name: str) -> str | None:
    return "elev" if "elev" in _tokens(name) else None


def _distinctive(names: Sequence[str]) -> list[Hashable]:
    """Each name without the start and end that all share, such as a source or a period.

    Bare numbers tell nothing, since matching them would be pairing by order.
    """
    tokens = [_tokens(name) for name in names]
    start = end = 0
    shortest = min(map(len, tokens))
    while start < shortest and len({own[start] for own in tokens}) == 1:
        start += 1
    while start + end < shortest and len({own[-1 - end] for own in tokens}) == 1:
        end += 1
    keys: list[Hashable] = []
    for name, own in zip(names, tokens):
        # A number keeps the word before it: tmin_1 is not tmax_1.
        first = start - (0 < start < len(own) and own[start].isdecimal())
        key = own[first : len(own) - end]
        keys.append(None if _BAND.search(name) or all(map(str.isdecimal, key)) else key)
    return keys
