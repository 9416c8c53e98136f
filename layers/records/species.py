"""Which species each record belongs to."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from ...core.arrays import Ints
from ...core.errors import NicheCheckError
from . import presence, vocabulary
from .columns import MISSING, Column, find_column, listed, plain, require_column, words
from .records import NO_COLUMN, NO_SPECIES, Fields
from .taxa import (
    author_words,
    is_binomial,
    plain_suffix,
    species_key,
    spelling_key,
    without_authors,
)

UNNAMED = "all records"
ROWS_PER_NAME, ROWS_PER_NUMBER = 4 / 3, 5
"""Values that repeat so often may be species' codes. Measurements repeat more by chance."""


def find_species_column(header: Sequence[str], fields: Fields) -> int | None:
    """The position of the species column, if there is one."""
    if fields.species.casefold() == NO_COLUMN:
        return None
    if fields.species:
        return require_column(header, fields.species)
    return find_column(header, vocabulary.SPECIES_NAMES)


def names_species(header: Sequence[str]) -> bool:
    """Whether any column has a usual name for the species."""
    return any(plain(name) in group for name in header for group in vocabulary.SPECIES_NAMES)


def refuse_pooling(others: Sequence[Column], fields: Fields) -> None:
    """For a table with no species column: raise if another seems to tell species apart."""
    if likely := [column for column in others if _may_name_species(column)]:
        raise NicheCheckError(
            f"no column is called species, but {listed([column.name for column in likely])} may "
            f"tell species apart, with values such as {listed(list(likely[0].counts()), 2)}. "
            f"Name the column in the advanced parameter {fields.prefix}SPECIES_FIELD, or set "
            f"{fields.prefix}ONE_SPECIES if all the records are of one species."
        )


def number_species(species: Column, genus: Column | None, suffix: str) -> tuple[list[str], Ints]:
    """The species' names, sorted, and each record's position among them."""
    epithets, genera = species.texts, genus.texts if genus else [""]
    pairs, code = np.unique(
        species.codes * len(genera) + (genus.codes if genus else 0), return_inverse=True
    )
    spellings = [
        species_name(epithets[pair // len(genera)], genera[pair % len(genera)])
        for pair in pairs.tolist()
    ]
    if suffix == "auto":
        _refuse_unclear_suffixes(spellings)
    spellings = [
        f"{without_authors(name)} {plain_suffix(name) if suffix == 'label' else ''}".strip()
        for name in spellings
    ]
    keys = [spelling_key(spelling) for spelling in spellings]
    uses: dict[str, Counter[str]] = {}
    for key, spelling, count in zip(keys, spellings, np.bincount(code).tolist()):
        if "\N{REPLACEMENT CHARACTER}" in spelling:
            raise NicheCheckError(
                f"the name '{spelling}' is in another encoding than expected. Save the file as "
                "UTF-8, or set the advanced parameter ENCODING, such as 'windows-1252'."
            )
        if spelling:
            uses.setdefault(key, Counter())[spelling] += count
    position = {key: index for index, key in enumerate(sorted(uses))}
    numbers = [position.get(key, NO_SPECIES) for key in keys]
    return [_tidiest(uses[key]) for key in position], np.array(numbers)[code]


def species_name(species: str, genus: str = "") -> str:
    """A tidy name, with the genus put before a bare epithet. Empty if there is none.

    >>> species_name(" lowii King", "Macaranga"), species_name("Macaranga  lowii", "Macaranga")
    ('Macaranga lowii King', 'Macaranga lowii')
    """
    name, genus = (
        " ".join(unicodedata.normalize("NFC", text).split()) for text in (species, genus)
    )
    parts = species_key(name).split()
    if not parts or name.casefold() in MISSING:
        return ""
    is_bare = parts[0] != genus.casefold() and (len(parts) == 1 or not name[0].isupper())
    return f"{genus} {name}" if is_bare and genus.casefold() not in MISSING else name


def _refuse_unclear_suffixes(spellings: Sequence[str]) -> None:
    """Raise if two names are one species only provided that a plain word is an author."""
    authors = vocabulary.AUTHORS.union(*map(author_words, spellings))
    by_taxon: dict[str, dict[str, str]] = {}
    for name in sorted(spellings):
        suffix = plain_suffix(name)
        unclear = "" if authors.issuperset(suffix.split()) else suffix.casefold()
        by_taxon.setdefault(species_key(name), {}).setdefault(unclear, name)
    if clashes := [list(names.values()) for names in by_taxon.values() if len(names) > 1]:
        others = f" ({len(clashes):,} species have such names)" if len(clashes) > 1 else ""
        raise NicheCheckError(
            f"{listed(clashes[0], 3)} may be one species with its author, or populations to be "
            f"kept apart{others}. Set the advanced parameter NAME_SUFFIX to 'author' to join "
            "such names, or to 'label' to keep them apart."
        )


def _tidiest(uses: Counter[str]) -> str:
    return min(uses, key=lambda name: (name != name.capitalize(), "_" in name, -uses[name], name))


def _may_name_species(column: Column) -> bool:
    """Whether a column has scientific names, or codes under a header that does not explain them."""
    counts, header = column.counts(), words(column.name)
    if len({spelling_key(text) for text in counts}) < 2:
        return False
    rows, about = sum(counts.values()), header & vocabulary.SPECIES_WORDS
    is_other = bool((header - {"id"}) & vocabulary.OTHER_WORDS)
    if is_other and not about and not header & vocabulary.IDENTITY_WORDS:
        return False
    if _share(counts, is_binomial) > 0.5:
        return True
    if is_other or rows < ROWS_PER_NAME * len(counts):
        return False
    if about and header <= about | {"id", "code", "key", "no", "number"}:
        return True
    if presence.is_about_presence(column):
        return False
    # Dates start with a digit, and tree_height is a measurement.
    is_numbered = not about and rows >= ROWS_PER_NUMBER * len(counts)
    return _share(counts, lambda text: text[0].isalpha()) > 0.5 or (
        is_numbered and all(re.fullmatch(r"[1-9]\d*(\.0)?", text) for text in counts)
    )


def _share(counts: dict[str, int], holds: Callable[[str], bool]) -> float:
    return sum(count for text, count in counts.items() if holds(text)) / sum(counts.values())
