"""Pairing training layers with projection layers, where their names agree on the variable."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Sequence

from ...core.errors import NicheCheckError
from .names import (
    DERIVED,
    QUALIFIERS,
    QUANTITIES,
    STATISTICS,
    Words,
    distinct,
    position_of,
    quantities,
    stack_of,
    variable,
    words,
)

PAIRINGS = ("name", "order")
_PART = re.compile(r"[^\W_]+")
Keys = tuple[Sequence[Hashable], Sequence[Hashable]]
"""For the training and the projection names. Equal keys are partners, unless they are empty."""


def pair_layers(
    training: Sequence[str],
    projection: Sequence[str],
    by: str = "name",
    partners: Sequence[str] = (),
) -> list[int]:
    """For each training layer, the position of its partner. Spare projection layers are unused.

    `partners` are texts of the form "training name=projection name", which go before any rule.

    >>> pair_layers(["wc2.1_30s_bio_1", "wc2.1_30s_bio_10"], ["bio10_2070", "bio01_2070"])
    [1, 0]
    """
    found = _explicit(distinct(training), distinct(projection), partners)
    ours = [index for index in range(len(training)) if index not in found]
    theirs = [index for index in range(len(projection)) if index not in found.values()]
    named, doubtful = _by_name(training, projection, found)
    listing = (
        f"Training: {', '.join(distinct(training))}. Projection: {', '.join(distinct(projection))}."
    )
    if by == "order":
        if len(ours) != len(theirs):
            raise NicheCheckError(f"Pairing by order needs equally many layers. {listing}")
        found.update(zip(ours, theirs))
        if faults := [
            f"'{training[index]}' with '{projection[other]}'"
            for index, other in zip(ours, theirs)
            if named.get(index, other) != other or _contradict(training[index], projection[other])
        ]:
            raise NicheCheckError(
                f"The names contradict PAIR_BY 'order', which would pair {', '.join(faults)}. "
                f"{listing} Set PAIR_BY to 'name', reorder the layers, or name pairs in PARTNERS."
            )
    elif faults := [
        f"'{training[index]}' {'is ambiguous' if index in doubtful else 'has no partner'}"
        for index in ours
        if index not in named
    ]:
        raise NicheCheckError(
            f"The projection layers cannot be paired by name: {'; '.join(faults)}. {listing} "
            "Name such pairs in PARTNERS, as in 'training name=projection name', or list both "
            "in the same order and set PAIR_BY to 'order'."
        )
    return [{**named, **found}[index] for index in range(len(training))]


def partners_by_name(
    training: Sequence[str], projection: Sequence[str], partners: Sequence[str] = ()
) -> tuple[dict[int, int], set[int]]:
    """As `pair_layers`, for those that have a partner; and the layers that are ambiguous."""
    given = _explicit(distinct(training), distinct(projection), partners)
    return _by_name(training, projection, given)


def _explicit(
    training: Sequence[str], projection: Sequence[str], partners: Sequence[str]
) -> dict[int, int]:
    found: dict[int, int] = {}
    for pair in partners:
        ours, equals, theirs = (part.strip() for part in pair.partition("="))
        if not equals:
            raise NicheCheckError(
                f"PARTNERS has '{pair}'. Write each pair as 'training name=projection name'."
            )
        index = position_of(ours, training, "PARTNERS")
        other = position_of(theirs, projection, "PARTNERS")
        if index in found or other in found.values():
            raise NicheCheckError(f"PARTNERS uses a layer of '{pair}' twice.")
        found[index] = other
    return found


def _by_name(
    training: Sequence[str], projection: Sequence[str], given: dict[int, int]
) -> tuple[dict[int, int], set[int]]:
    """The pairs that the names give, and the training layers that are ambiguous."""
    found, doubtful = dict(given), set()

    def match(ours: Sequence[Hashable], theirs: Sequence[Hashable]) -> None:
        free = [(index, key) for index, key in enumerate(theirs) if index not in found.values()]
        waiting = [(index, key) for index, key in enumerate(ours) if index not in found]
        uses = Counter(key for _, key in waiting)
        for index, key in waiting:
            partners = [other for other, candidate in free if key and candidate == key]
            if partners and (len(partners) > 1 or uses[key] > 1):
                doubtful.add(index)
            elif partners and index not in doubtful:
                found[index] = partners[0]

    match(_whole(training), _whole(projection))
    match([*map(variable, training)], [*map(variable, projection)])
    match(*_without_shared_words(training, projection))
    # The layers that are left may come from a second source, and share other words.
    match(
        *_without_shared_words(
            ["" if index in found else name for index, name in enumerate(training)],
            ["" if index in found.values() else name for index, name in enumerate(projection)],
        )
    )
    return found, doubtful


def _whole(names: Sequence[str]) -> list[Hashable]:
    """Band numbers mean the same only in stacks of the same name and length."""
    lengths = Counter(map(stack_of, names))
    return [(words(name), lengths[stack_of(name)] if stack_of(name) else 0) for name in names]


def _without_shared_words(training: Sequence[str], projection: Sequence[str]) -> Keys:
    """Variables without the words that all of a list share, such as a region.

    If both lists lose words, those might be the variables, as in zinc_north and iron_north. So
    what remains must then include a variable that we know.
    """
    ours, theirs = _trimmed(training), _trimmed(projection)
    if any(map(quantities, ours)):
        return ours, theirs
    whole = [*map(variable, projection)]
    if any(trimmed and trimmed in whole for trimmed in ours):
        return ours, whole
    return [*map(variable, training)], theirs


def _trimmed(names: Sequence[str]) -> list[Words]:
    parts = [set(_PART.findall(name.casefold())) for name in set(names) if name]
    shared = {
        part
        for part in (set.intersection(*parts) if len(parts) > 1 else ())
        if _is_incidental(part)
    }
    return [
        variable(_PART.sub(lambda part: "" if part[0] in shared else part[0], name.casefold()))
        for name in names
    ]


def _is_incidental(part: str) -> bool:
    """Whether a part of a name is no known variable, statistic, season, month or depth."""
    first = words(part)[0]
    known = first.isdecimal() or first in {*QUANTITIES, *QUALIFIERS, "bio", "band"}
    return part.endswith("km") or not known


def _contradict(first: str, second: str) -> bool:
    """Whether two names are known to mean different variables."""
    one, other = variable(first), variable(second)
    difference = set(one) ^ set(other)
    is_derived = bool(one and other and difference) and difference <= DERIVED
    return is_derived or any(
        ours and theirs and not ours & theirs for ours, theirs in zip(_facts(one), _facts(other))
    )


def _facts(terms: Words) -> tuple[set[str], ...]:
    """A variable's quantities, its statistics, its bioclimatic number and its month."""
    numbers = {word for word in terms if word.isdecimal()}
    if terms[:1] == ("bio",):
        return quantities(terms), set(), numbers, set()
    monthly = quantities(terms) & {"temp", "prec"} and all(0 < int(n) <= 12 for n in numbers)
    return (
        quantities(terms),
        set(STATISTICS.intersection(terms)),
        set(),
        numbers if monthly else set(),
    )
