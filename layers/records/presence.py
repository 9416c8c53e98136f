"""Which rows of a table record a presence, and which an absence."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import Any

import numpy as np

from ...core.arrays import Ints
from ...core.errors import NicheCheckError
from . import vocabulary
from .columns import MISSING, Column, decimal, listed, plain, words
from .records import NO_COLUMN, NO_SPECIES, Fate, Fields

SPARSE_SHARE = 0.25
"""With this share of zeros, a column of numbers may be one species' counts at survey sites."""


class Value(Enum):
    """What a cell says."""

    PRESENT = auto()
    ABSENT = auto()
    COUNT = auto()
    MISSING = auto()
    OTHER = auto()


def value_of(text: str) -> Value:
    """What a cell would mean in a presence column. A count is any positive number but 1."""
    word = _word(text)
    if word in vocabulary.PRESENT or word in vocabulary.YES:
        return Value.PRESENT
    if word in vocabulary.ABSENT or word in vocabulary.NO:
        return Value.ABSENT
    if text.casefold() in MISSING:
        return Value.MISSING
    try:
        number = decimal(text)
    except ValueError:
        return Value.OTHER
    return {0.0: Value.ABSENT, 1.0: Value.PRESENT}.get(
        number, Value.COUNT if number > 0 else Value.OTHER
    )


def may_hold_absences(name: str, first_cells: Iterable[str]) -> bool:
    """Whether a column of a table with species names is worth collecting to the end."""
    texts = set(map(str.strip, first_cells))
    values = set(map(value_of, texts)) - {Value.MISSING}
    is_flag = bool(values) and values <= {Value.PRESENT, Value.ABSENT}
    return is_flag or _is_suggestive(name) or _is_count(name) or _is_in_words(texts)


def is_about_presence(column: Column) -> bool:
    """Whether a column holds counts, or nothing but words and numbers for yes and no."""
    values = _values(column) - {Value.MISSING}
    is_flag = values <= {Value.PRESENT, Value.ABSENT} or _is_in_words(column.texts)
    is_named = _is_status(column) or plain(column.name) in vocabulary.PRESENCE_NAMES
    return is_flag or is_named or _is_count(column.name)


def chosen_fates(column: Column, fields: Fields) -> Ints:
    """Each record's fate by a column that is known to be about presence."""
    fate_of = {
        Value.PRESENT: Fate.USED,
        Value.COUNT: Fate.USED,
        Value.ABSENT: Fate.ABSENT,
        Value.MISSING: Fate.PRESENCE_UNKNOWN,
    }
    other_words: dict[str, Fate] = {}
    if _is_status(column):
        fate_of[Value.MISSING] = Fate.USED  # Darwin Core leaves the status optional.
        other_words = dict.fromkeys(vocabulary.STATUS_PRESENT, Fate.USED)
        other_words |= dict.fromkeys(vocabulary.STATUS_UNKNOWN, Fate.PRESENCE_UNKNOWN)
    elif plain(column.name) in vocabulary.ABSENCE_NAMES and not _is_in_words(column.texts):
        fate_of.update({Value.PRESENT: Fate.ABSENT, Value.ABSENT: Fate.USED})
        fate_of[Value.MISSING] = Fate.USED
    fates = [fate_of.get(value_of(text), other_words.get(_word(text))) for text in column.texts]
    if unknown := [text for text, fate in zip(column.texts, fates) if fate is None]:
        raise NicheCheckError(
            f"the column '{column.name}' has {listed(unknown)}, which is neither a presence nor an "
            f"absence. Write 1 and 0, yes and no, or counts. {_how_to_choose(fields)}"
        )
    return np.array(fates)[column.codes]


def found_fates(
    columns: Sequence[Column], species: Ints, fields: Fields, *, has_species: bool
) -> Ints | Fate:
    """Each record's fate by the column that is plainly about presence. Raises if in doubt."""
    certain = [column for column in columns if _is_certain(column)]
    fates = [chosen_fates(column, fields) for column in certain]
    if any((fate != fates[0]).any() for fate in fates):
        raise NicheCheckError(
            f"the columns {listed([column.name for column in certain])} disagree about which "
            f"records are presences. {_how_to_choose(fields)}"
        )
    doubtful = [
        column.name
        for column in columns
        if column not in certain
        and _is_doubtful(column, has_species=has_species)
        and not _marks_empty_visits(column, species)
        and not (certain and _settles(certain[0], column))
    ]
    if doubtful:
        wide = "" if has_species else " With a column for each species, run one at a time."
        raise NicheCheckError(
            f"some rows may be absences, going by {listed(doubtful)}, and a model needs presences "
            f"only. {_how_to_choose(fields)}{wide}"
        )
    return fates[0] if fates else Fate.USED


def _how_to_choose(fields: Fields) -> str:
    return (
        f"Set the advanced parameter {fields.prefix}PRESENCE_FIELD to the column that tells "
        f"presences from absences, or to '{NO_COLUMN}' if every row is a presence."
    )


def _is_certain(column: Column) -> bool:
    values, name = _values(column), plain(column.name)
    if _is_status(column):
        return True
    if name in vocabulary.ABSENCE_NAMES:
        return Value.PRESENT in values and Value.COUNT not in values
    # With only ones and gaps, the gaps may be absences or just not filled in.
    is_binary = values == {Value.PRESENT} or (Value.ABSENT in values and Value.COUNT not in values)
    if name in vocabulary.PRESENCE_NAMES:
        return is_binary
    return is_binary and name in vocabulary.VAGUE_NAMES and _is_in_words(column.texts)


def _is_doubtful(column: Column, *, has_species: bool) -> bool:
    name, values, counts = plain(column.name), _values(column), column.counts()
    header = {name, *words(column.name)}
    if header & vocabulary.OTHER_SUBJECTS:
        return False
    absences = sum(count for text, count in counts.items() if value_of(text) is Value.ABSENT)
    is_numbering = len(counts) == sum(counts.values()) > 2
    has_zeros = absences > 0 and not is_numbering
    is_flag = Value.PRESENT in values and values <= {Value.PRESENT, Value.ABSENT, Value.MISSING}
    if _is_count(column.name):
        return has_zeros
    if header & vocabulary.PRESENCE_WORDS and set(counts) in ({"1", "-1"}, {"1", "2"}):
        return True
    if name in vocabulary.PRESENCE_NAMES:
        is_unreadable = Value.OTHER in values and len(counts) == 2 and name.startswith("p")
        return has_zeros or is_flag or is_unreadable
    if any(_word(text) in vocabulary.ABSENT for text in counts) and _is_in_words(counts):
        return True
    if header & vocabulary.OTHER_WORDS and not header & vocabulary.PRESENCE_WORDS:
        return False
    if has_species:
        return is_flag and absences > 0
    # Any other column may be named after a species.
    is_sparse = absences >= SPARSE_SHARE * len(column.codes) and Value.OTHER not in values
    return (is_flag and len(values) > 1) or (is_sparse and has_zeros and Value.COUNT in values)


def _settles(certain: Column, doubtful: Column) -> bool:
    """Whether a certain column has a value wherever a doubtful one has a zero."""
    unsettled = _rows_with(certain, Value.MISSING) & _rows_with(doubtful, Value.ABSENT)
    return not (_is_status(certain) and unsettled.any())


def _marks_empty_visits(column: Column, species: Ints) -> bool:
    """Whether the zeros are on rows that name no species, but for one slip in a hundred."""
    unnamed = species[_rows_with(column, Value.ABSENT)] == NO_SPECIES
    return bool(len(unnamed) and unnamed.mean() >= 0.99)


def _rows_with(column: Column, value: Value) -> Any:
    return np.array([value_of(text) is value for text in column.texts])[column.codes]


def _is_status(column: Column) -> bool:
    """Whether this is Darwin Core's occurrenceStatus, which a shapefile cuts to occurren_1."""
    name = plain(column.name)
    is_cut = re.fullmatch(r"occurre(nce|n\d|\d\d)|occrrns", name) and _is_in_words(column.texts)
    return name == vocabulary.STATUS_NAME or bool(is_cut)


def _is_suggestive(name: str) -> bool:
    stem = re.sub(r"\d", "", plain(name))
    whole_names = (vocabulary.PRESENCE_NAMES, vocabulary.ABSENCE_NAMES, vocabulary.VAGUE_NAMES)
    return (
        len(stem) < 3
        or (stem.startswith(("occurre", "presen", "absen")) and not stem.endswith("id"))
        or any(stem in names for names in whole_names)
        or bool(words(name) & vocabulary.PRESENCE_WORDS)
    )


def _is_count(name: str) -> bool:
    """Whether a column's name is that of an amount of the species.

    >>> [_is_count(name) for name in ("cover_pct", "n_birds", "tree_cover", "NO3")]
    [True, True, False, False]
    """
    whole, terms = plain(name), words(name) - vocabulary.COUNT_QUALIFIERS
    is_tally = re.match(r"(n|nb|num|number)[\W_]+[^\W_]", name, re.IGNORECASE)
    return (
        whole in vocabulary.COUNT_NAMES
        or bool(terms and terms <= vocabulary.COUNT_NAMES)
        or bool({whole, *terms} & vocabulary.COUNT_WORDS)
        or bool(is_tally and not terms & vocabulary.OTHER_WORDS)
    )


def _is_in_words(texts: Iterable[str]) -> bool:
    """Whether a column mostly has words such as "present" and "absent"."""
    found = {_word(text) for text in texts if text.casefold() not in MISSING}
    known = found & (vocabulary.PRESENT | vocabulary.ABSENT)
    return bool(known) and 2 * len(known) >= len(found)


def _values(column: Column) -> set[Value]:
    return set(map(value_of, column.texts))


def _word(text: str) -> str:
    """A cell without accents, a remark in brackets or the address of a vocabulary.

    >>> [_word(text) for text in ("Présent (1 nest)", "notDetected", "http://a.org/terms/absent")]
    ['present', 'not detected', 'absent']
    """
    bare = re.sub(r"^https?://.*[/#]|(?<=\w)\s*\(.*\)$", "", text.strip())
    bare = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", bare))
    return re.sub(r"[\s_-]+|(?<=[a-z])(?=[A-Z])", " ", bare).casefold()
