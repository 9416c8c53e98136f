"""What the names of columns and the words in their cells say about species and presence.

NAMES are whole names as `columns.plain` gives them, and WORDS may stand anywhere in a name.
Ten-letter forms are what shapefiles leave of a longer name.
"""

from __future__ import annotations


def _list(text: str) -> tuple[str, ...]:
    return tuple(word.replace("_", " ") for word in text.split())


def _set(text: str) -> frozenset[str]:
    return frozenset(_list(text))


# Earlier groups win.
SPECIES_NAMES = (
    ("species",),
    ("taxonspeciesname", "taxonspec"),  # iNaturalist's scientific_name may be a subspecies.
    ("scientificname", "scientific"),
    ("speciesname",),
    ("taxon", "taxonname", "latinname", "binomial"),
    ("specificepithet", "epithet"),
    ("scrubbedspeciesbinomial", "acceptedscientificname", "acceptedname", "acceptedspecies"),
    ("sciname", "canonicalname", "genusspecies", "nombrecientifico", "nomecientifico"),
    ("especie", "especies", "espece", "specie", "soort", "artname", "nomscientifique"),
    ("sp", "spp", "spname", "sppname"),
    ("spid", "spcode", "sppcode", "speciescode"),
)
GENUS_NAMES = (("genus",),)
SPECIES_WORDS = _set(
    """species sp spp spec spcd speciesid speciescod speciesnam taxon taxa
    taxonid taxonkey specieskey genus scientific latin binomial common commonname vernacular
    organism especie espece specie art arten soort laji gatunek nombre nome nom animal plant bird
    fish tree mammal otu morphospecies"""
)
IDENTITY_WORDS = _set("id identification identified specimen accepted")
AUTHOR_PARTICLES = _set(
    """& et and ex in y e de del della di da do dos das du des la le van von der den ter ten zu zur
    af emend"""
)
# Prolific authors whose names are written in full, and are no places.
AUTHORS = _set(
    """Linnaeus Linné Linne Fabricius Lamarck Cuvier Pallas Gmelin Gray Temminck Vieillot Gould
    Latreille Boulenger Günther Cope Peters Thomas Bleeker Walker Hübner Meyrick Smith Blume Pax
    King Baker Hooker Bentham Miller Kunth Lindley Ridley Merrill Bunge Hance Nees Pursh Aiton Small
    Greene Rehder Nakai Makino Hayata Ducke Kuntze Kurz Wight Diels Craib Crantz Moench Roth Link"""
)

UNCERTAINTY_NAMES = _list(
    """coordinateuncertaintyinmeters coordinateuncertaintyinmetres coordinateuncertainty coordinate
    coordinateuncertaintym coorduncertainty uncertainty uncertaintym uncertaintykm
    positionalaccuracy positional publicpositionalaccuracy publicpos"""
)
OBSCURED_NAMES = ("coordinatesobscured",)
# Earlier names win.
DATE_NAMES = _list(
    """year eventdate observedon observationdate collectiondate datecollected dateyear
    timeobservedat date timestamp"""
)

STATUS_NAME = "occurrencestatus"
PRESENCE_NAMES = _set(
    """presence presences present pres pa prab prabs presabs presab presenceabsence presentabsent
    presenceorabsence presenceab presencebackground presbg pb ispresent ispresence occ occurrence
    occurence occurs occurred occupied occupancy detected detection isdetected observed found seen
    speciesobserved speciespresent speciespresence speciesdetected presencia presenca presenza
    presente praesenz prasenz vorkommen aanwezig"""
)
ABSENCE_NAMES = _set("absent absence isabsent isabsence pseudoabsence isbackground notdetected")
PRESENCE_WORDS = _set(
    """presence present pres pa absence absent abs occ occur occurrence occurence occurren occupied
    occupancy detected detection detect det observed found seen sighted sighting recorded captured
    capture caught encountered encounter heard positive response resp result outcome background bg
    pseudo pseudoabsence presencia ausencia presenca nachweis gefunden anwesend"""
)
VAGUE_NAMES = _set(
    """status type class label target value flag code binary bin obs observation record survey
    visit occasion rep field var col column unnamed case event use used success yesno truth data
    pointtype recordtype surveystatus"""
)
COUNT_NAMES = _set(
    """n no num nb number total cover percentcover density catch cpue biomass frequency freq
    individual organismqu nind nindiv nobs qty howmany anzahl cantidad effectif detections
    sightings captures encounters nests burrows colonies pairs stems scats"""
)
COUNT_QUALIFIERS = _set("pct perc percent percentage mean max no of per m km ha g kg")
COUNT_WORDS = _set(
    "count counts individualcount individuals abundance abund abundancia quantity organismquantity"
)
# Things other than the species that can be present or counted, as in flowers_present.
OTHER_SUBJECTS = _set(
    """coordinate coordinates coord coords geospatial gps issue issues identification
    identifications comment comments faves photo photos image images media sound sounds voucher
    observer observers male males female females juvenile juveniles flower flowers flowering fruit
    fruits fruiting eggs rain snow cloud wind canopy soil water road roads fire"""
)
OTHER_WORDS = OTHER_SUBJECTS | _set(
    """id fid objectid gid index georeferenced georef captive cultivated obscured verified validated
    valid checked reviewed approved confirmed accepted certain uncertain uncertainty accuracy
    accurate precision quality qc ok keep clean duplicate outlier sensitive public private
    identified note notes remarks description vouchered specimen herbarium museum institution
    collection collector by author reference source dataset basis method protocol license catalog
    native introduced alien invasive endemic wild protected threatened sex adult adults age stage
    alive dead breeding date time year month day hour minute season elevation elev altitude alt
    depth slope aspect distance dist temp temperature precip precipitation bio weather habitat biome
    ecosystem environment substrate vegetation landcover landuse land forest urban burned grazed
    site plot transect station locality location place area park reserve region country countrycode
    state province county island train training test fold extrude tessellate visibility
    deficit frost solar radiation hillshade ice salinity bearing offset error
    repatriated sequenced cluster marine brackish freshwater terrestrial dropped reported complete
    summary flagged val equ zer cap cen sea otl gbf inst dpl urb visible exotic
    recorder municipality district town city village continent datum url link file
    individual sensor tag"""
)

PRESENT = _set("present presence detected observed found seen occupied presente presencia")
ABSENT = _set(
    """absent absence not_present not_detected undetected non_detection no_detection not_observed
    not_found not_seen unoccupied pseudoabsence pseudo_absence background excluded ausente ausencia
    abwesend afwezig non_observe non_detecte no_detectado nicht_gefunden"""
)
# The other words of Darwin Core's occurrenceStatus.
STATUS_PRESENT = _set("common rare irregular abundant frequent occasional uncommon scarce vagrant")
STATUS_UNKNOWN = _set("doubtful uncertain unknown unconfirmed")
YES = _set("yes y true t p pres x + positive pos ja si sim oui wahr vrai verdadero")
NO = _set("no n false f a abs nd negative neg nein nee nao non falsch faux falso")
