"""What the name of a layer says about its variable."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...core.errors import NicheCheckError

Words = tuple[str, ...]
MONTHS = "january february march april may june july august september october november december"
SYNONYMS = {
    **dict.fromkeys(("alt", "altitude", "elevation", "dem"), "elev"),
    **dict.fromkeys(("pr", "precip", "precipitation", "ppt"), "prec"),
    **dict.fromkeys(("tmin", "tasmin"), "temp min"),
    **dict.fromkeys(("tmax", "tasmax"), "temp max"),
    **dict.fromkeys(("tavg", "tmean", "tas"), "temp mean"),
    **{name[:end]: str(month) for month, name in enumerate(MONTHS.split(), 1) for end in (3, None)},
    "temperature": "temp",
    "minimum": "min",
    "maximum": "max",
    "avg": "mean",
    "std": "sd",
}
QUANTITIES = {
    word: words.split()[0]
    for words in (
        "temp heat sst lst thetao gdd frost",
        "prec rain rainfall snow",
        "elev depth bathymetry bathy",
        "salinity sal sss so",
        "slope",
        "aspect",
        "wind",
        "srad radiation rsds",
        "vapr vpd humidity hurs",
        "pet aet evapotranspiration aridity",
        "ndvi evi npp lai",
        "chl chlorophyll",
        "oxygen",
        "nitrate",
        "phosphate",
        "ph",
        "clay",
        "sand",
        "silt",
        "soil",
        "landcover landuse lulc",
    )
    for word in words.split()
}
"""Words that name a variable, each with the first word of its kind."""
_DERIVED = "sd stdev se cv var variance error uncertainty anomaly anom delta change diff trend"
_OTHER_QUALIFIERS = (
    "annual winter spring summer autumn fall djf mam jja son wet dry wettest driest warmest "
    "coldest day night surface surf bottom benthic top sub topsoil subsoil sl log sq squared "
    "seasonality roughness ruggedness dist distance density gain loss "
    "air water sea ocean ground canopy dew dewpoint potential actual"
)
DERIVED = frozenset(_DERIVED.split())
STATISTICS = DERIVED | {"min", "max", "mean", "median", "range", "sum"}
QUALIFIERS = STATISTICS.union(_OTHER_QUALIFIERS.split())
"""Words that make another variable of one."""
LAST_TEMPERATURE_BIOCLIM = 11

_WORD = re.compile(r"\d+|[^\W\d_]+")
_BAND = re.compile(r" band \d+(?= \(|$)")
CLIMATE_MODEL = (
    r"(?:access(?=[-.]?(?:cm|esm|1))|bcc|canesm|ccsm|cesm|cmcc|cnrm|csiro|ec[-.]earth|fgoals|fio|"
    r"gfdl|giss|hadcm|hadgem|inm|inmcm|ipsl|miroc|mpi|mri|noresm|ukesm)\d*"
    r"(?:[-.](?:esm|csm|cgcm|veg|chem|cam|bgc|canoe|[a-z]{0,2})(?:\d+[a-z]?)?(?![a-z\d])|_esm)*"
)
_CIRCUMSTANCES = (
    # Periods and scenarios
    r"x?(?:18|19|2[0-3])\d\d(?:s|aogcm)?|(?:ssp|rcp)[-_]?\d+(?:[-.]\d\.\d|\.\d)?",
    r"current|present|now|baseline|historical|future|past|lgm|lig|holo|holocene",
    CLIMATE_MODEL,
    r"r\di\dp\d(?:f\d)?|w5e5|g025|ensemble",
    # Sources, versions, resolutions in angles, and leftovers of file names
    r"wc2(?:\.\d)?(?:_(?:2\.5m|5m|10m))?|worldclim|chelsa|envirem|srtm|gmted|bo2\d?|bov2_\d",
    r"v\.?\d\.\d(?:_land)?|(?:2[-._]5|\d+)_?arc_?(?:min|sec)|30s|tif|asc|nc|lonlat",
    # The suffix of an ERDDAP download
    r"(?:[\da-f]{4}_){3}u\d+",
)
_CIRCUMSTANCE = re.compile(rf"(?<![a-z\d])(?:{'|'.join(_CIRCUMSTANCES)})(?![a-z\d])")
_RESOLUTION = re.compile(r"(?<![a-z\d])(?:2[-.]5|\d+)(?:km|min|m|s)(?![a-z\d])")
_RESPELLINGS = (
    # WorldClim 1.4's futures
    (r"^[a-z]{2}(?:\d\d|lgm|mid)(bi|tn|tx|pr)(?:[57]0)?(\d\d?)(?!\d)", r"\1_\2"),
    (r"^bi_", "bio_"),
    (r"^tn_(?=\d)", "tmin_"),
    (r"^tx_(?=\d)", "tmax_"),
    # CHELSA 1.2 writes 10 for tenths of a degree, and its futures put the number after "nc"
    (r"^(?!.*trace)(.*?(?:bio|tmin|tmax))10_(?=(?:0?[1-9]|1\d)(?![\da-z]|[-.]5m))", r"\1_"),
    (r"temp10_(?=\d)", "tavg_"),
    (r"_mon_.+\.nc_(?=\d)", "_"),
    (r"^(chelsa_.+)_norm$", r"\1"),
    # WorldClim's CMIP6 bands put it last
    (r"(_bioc|_tmin|_tmax|_prec)_.+_ssp\d+_\d{4}\W\d{4}\D*(?=[._]\d\d?$)", r"\1"),
)
_BIOCLIM = re.compile(r"(?<![a-z])bio(?:clim|c)?[\W_]*0*([1-9]|1\d)(?!\d)")


def words(name: str) -> Words:
    """Words and numbers, whatever their case, separators and leading zeros.

    >>> words("Tmin_01") == words("tasmin-Jan")
    True
    """
    return tuple(
        word
        for part in _WORD.findall(name.casefold())
        for word in (str(int(part)) if part.isdecimal() else SYNONYMS.get(part, part)).split()
    )


def variable(name: str) -> Words:
    """The words that remain without a source, a period or a scenario; none if they name nothing.

    >>> variable("lgm_ccsm4_2-5arcmin_annualPET"), variable("CHELSA_bio10_01")
    (('annualpet',), ('bio', '1'))
    """
    if stack_of(name):
        return ()
    text = name.casefold()
    for pattern, respelt in _RESPELLINGS:
        text = re.sub(pattern, respelt, text)
    text = _CIRCUMSTANCE.sub(" ", text)
    unsized = _RESOLUTION.sub(" ", text)
    if bioclim := _BIOCLIM.search(unsized):
        return ("bio", bioclim[1], *sorted(DERIVED.intersection(words(text))))
    if set(words(unsized)) == {"elev"}:
        return ("elev",)
    # Matching bare numbers would be pairing by order.
    return () if all(map(str.isdecimal, words(text))) else words(text)


def quantities(terms: Words) -> set[str]:
    """What a variable measures, as far as its words are known."""
    if terms[:1] == ("bio",) and terms[1:2] and terms[1].isdecimal():
        return {"temp" if int(terms[1]) <= LAST_TEMPERATURE_BIOCLIM else "prec"}
    found = {QUANTITIES[word] for word in terms if word in QUANTITIES}
    # In slope_dem, the elevation model is only the source.
    return found - {"elev"} if found & {"slope", "aspect"} else found


def stack_of(name: str) -> Words:
    """For a band that is known only by its number, the words of its layer; else none."""
    return words(_BAND.sub(" band", name)) if _BAND.search(name) else ()


def distinct(names: Sequence[str]) -> list[str]:
    """The names, numbered where they are alike."""
    found: list[str] = []
    for name in names:
        numbered, copy = name, 1
        while numbered in found:
            copy += 1
            numbered = f"{name} ({copy})"
        found.append(numbered)
    return found


def position_of(typed: str, names: Sequence[str], parameter: str) -> int:
    """Which of some distinct names a user means."""
    if typed in names:
        return names.index(typed)
    alike = [index for index, name in enumerate(names) if words(name) == words(typed)]
    if len(alike) != 1:
        raise NicheCheckError(
            f"{parameter} names '{typed}', which is not one of: {', '.join(names)}."
        )
    return alike[0]
