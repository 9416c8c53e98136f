"""Which species each record belongs to."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...core.arrays import Ints
from ...core.errors import NicheCheckError
from . import vocabulary
from .columns import MISSING, Column, find_column, listed, plain, require_column, words
from .records import NO_COLUMN, NO_SPECIES, Fields
from .taxa import is_binomial, species_key, without_authors

UNNAMED = "all records"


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


def number_species(species: Column, genus: Column | None) -> tuple[list[str], Ints]:
    """The species' names, sorted, and each record's position among them."""
    epithets, genera = species.texts, genus.texts if genus else [""]
    pairs, code = np.unique(
        species.codes * len(genera) + (genus.codes if genus else 0), return_inverse=True
    )
    spellings = [
        species_name(epithets[pair // len(genera)], genera[pair % len(genera)])
        for pair in pairs.tolist()
    ]
    keys = [species_key(spelling) for spelling in spellings]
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
    ('Macaranga lowii', 'Macaranga lowii')
    """
    name, genus = (
        " ".join(unicodedata.normalize("NFC", text).split()) for text in (species, genus)
    )
    parts = species_key(name).split()
    if not parts or name.casefold() in MISSING:
        return ""
    is_bare = parts[0] != genus.casefold() and (len(parts) == 1 or not name[0].isupper())
    return without_authors(
        f"{genus} {name}" if is_bare and genus.casefold() not in MISSING else name
    )


def _tidiest(uses: Counter[str]) -> str:
    return min(uses, key=lambda name: (name != name.capitalize(), "_" in name, -uses[name], name))


def _may_name_species(column: Column) -> bool:
    counts, header = column.counts(), words(column.name)
    if len({species_key(text) for text in counts}) < 2:
        return False
    rows = sum(counts.values())
    repeats = rows >= 2 * len(counts)
    about = header & vocabulary.SPECIES_WORDS
    if (header - {"id"}) & vocabulary.OTHER_WORDS:
        if not about and not header & vocabulary.IDENTITY_WORDS:
            return False
    elif repeats and (about or plain(column.name) in vocabulary.LABEL_NAMES):
        # A column of measurements, such as tree_height, is not one of species' codes.
        has_letters = any(character.isalpha() for text in counts for character in text)
        return has_letters or header <= about | {"id", "code", "key", "no", "number"}
    return 2 * sum(count for text, count in counts.items() if is_binomial(text)) > rows
