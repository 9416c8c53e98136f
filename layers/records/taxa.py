"""Scientific names: which spellings stand for one taxon."""

from __future__ import annotations

import re
import unicodedata

from .vocabulary import AUTHOR_PARTICLES

HYBRID = "\N{MULTIPLICATION SIGN}"
RANKS = {"subsp", "ssp", "var", "subvar", "f", "fo", "forma", "nothosubsp", "nothovar"}
LIKENESS = {"cf", "aff", "nr"}
UNDESCRIBED = {"sp", "spp", "spec", "species", "indet", "morphospecies", "msp", "gen"}
AFTER_AUTHOR = {"al", "f", "fil", "filius", "jr", "bis"}
# Capitalised like an author, these tell populations or forms apart.
_LABEL = re.compile(
    r"(north|south|central)?-?(east|west)?(ern)?|clade|lineage|group|complex|type|form|morph"
    r"|pop(ulation)?|native|invasive|introduced|(fe)?male|adult|juvenile|[a-km-z]|[ivx]+",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(1[7-9]|20)\d\d[a-z]?")
_NOMENCLATURAL_STATUS = re.compile(r",? [(\[]?nom\. ?[a-z]+\.?[)\]]?$")
_PUNCTUATION = "()[],.;:"


def species_key(name: str) -> str:
    """What the spellings of one taxon share. Maxent writes spaces as underscores.

    >>> species_key("Aus_bus ssp. cus (L.) Mill."), species_key("Aus bus var cus")
    ('aus bus cus', 'aus bus var. cus')
    """
    return spelling_key(without_authors(name))


def spelling_key(name: str) -> str:
    """As `species_key`, with the authors left in."""
    genus, *rest = _words(name.casefold()) or [""]
    same = {"subsp": "", "ssp": "", "var": "var.", "f": "f.", "fo": "f.", "forma": "f."}
    inner = [same.get(word.rstrip("."), word) for word in rest[:-1]]
    return " ".join(filter(None, [genus, *inner, *rest[-1:]]))


def without_authors(name: str) -> str:
    """A name without its authors, year and subgenus. Any other text stays as it is.

    >>> without_authors("Aus bus (L.) Hook.f. ex de Wit var. cus Pax & K.Hoffm., 1914")
    'Aus bus var. cus'
    >>> without_authors("Aus sp. Kinabalu"), without_authors("Aus bus North")
    ('Aus sp. Kinabalu', 'Aus bus North')
    """
    name = _NOMENCLATURAL_STATUS.sub("", name)
    words = _words(name)
    if len(words) < 3 or not words[0][0].isupper():
        return name
    genus, *rest = words
    if re.fullmatch(r"\([A-Z][a-z]+\)", rest[0]) and _is_epithet(rest[1]):
        del rest[0]
    kept = [genus]
    if rest[0] == HYBRID or rest[0].rstrip(".") in LIKENESS:
        kept.append(rest.pop(0))
    if not _is_epithet(rest[0]):
        return name
    kept += [rest[0], *_below_species(rest[1:])]
    return name if kept == words else " ".join(kept)


def plain_suffix(name: str) -> str:
    """The last words of a name, if nothing tells whether they are its author or a place.

    >>> [plain_suffix(f"Aus bus {end}") for end in ("Borneo", "(Sri Lanka)", "Pax, 1914", "L.")]
    ['Borneo', 'Sri Lanka', '', '']
    """
    name = _NOMENCLATURAL_STATUS.sub("", name)
    words, last = _words(name), _words(without_authors(name))[-1:]
    rest = words[len(words) - words[::-1].index(last[0]) :] if last else []
    suffix = " ".join(rest).removeprefix("(").removesuffix(")")
    is_plain = all(word[0].isupper() and word.replace("-", "").isalpha() for word in suffix.split())
    return suffix if is_plain and suffix not in ("L", "DC") else ""


def author_words(name: str) -> set[str]:
    """The words that a year, a full stop or the like shows to belong to a name's authors."""
    dropped = () if plain_suffix(name) else set(_words(name)) - set(_words(without_authors(name)))
    return {word.strip(_PUNCTUATION) for word in dropped}


def is_binomial(text: str) -> bool:
    """Whether a text has the form of a scientific name."""
    words = [word for word in _words(without_authors(text)) if word != HYBRID]
    return (
        1 < len(words) < 5
        and re.fullmatch(r"[A-Z]([a-z]+|\.)", words[0]) is not None
        and (_is_epithet(words[1]) or words[1].rstrip(".") in UNDESCRIBED)
    )


def _below_species(words: list[str]) -> list[str]:
    """The words after the epithet, less the authors. From an unknown word on, all are kept."""
    kept: list[str] = []
    has_author = False
    for index, word in enumerate(words):
        bare, later = word.strip(_PUNCTUATION), words[index + 1 :]
        if word == HYBRID and later:
            is_whole_name = later[0][0].isupper()
            parent = _words(without_authors(" ".join(later))) if is_whole_name else None
            return [*kept, word, *(parent or [later[0], *_below_species(later[1:])])]
        if bare in RANKS and later and _is_epithet(later[0]):
            kept.append(word)
        elif _is_author(word) or (
            bare in AUTHOR_PARTICLES and (has_author or any(map(_is_author, later)))
        ):
            has_author = True
        elif has_author and (not bare or bare in AFTER_AUTHOR or _YEAR.fullmatch(bare)):
            continue
        elif _is_epithet(word) and not _LABEL.fullmatch(word):
            kept.append(word)
        else:
            return [*kept, word, *later]
    return kept


def _is_epithet(word: str) -> bool:
    # No Latin epithet ends in "ed", as the middle words of English names do.
    is_word = word.islower() and word.replace("-", "").isalpha() and not word.endswith("ed")
    is_term = any(word in terms for terms in (RANKS, LIKENESS, UNDESCRIBED, AUTHOR_PARTICLES))
    return is_word and len(word) > 1 and not is_term and word not in ("sensu", "non", "auct")


def _is_author(word: str) -> bool:
    name = re.sub(r"^(d|l|dell|t)['\u2019]|,\d{4}$", "", word.strip(_PUNCTUATION))
    if not name[:1].isupper() or any(map(str.isdigit, name)):
        return False
    is_code = name.isupper() and name not in ("L", "DC") and len(name) < 4
    return "." in word or "," in word or not (is_code or _LABEL.fullmatch(name))


def _words(name: str) -> list[str]:
    text = unicodedata.normalize("NFC", name).replace("_", " ").replace(HYBRID, f" {HYBRID} ")
    return re.sub(r"(?<=\S\s)x(?=\s+\S)", HYBRID, " ".join(text.split())).split()
