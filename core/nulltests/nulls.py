"""The null models: what each is called, what it needs, and which pool it draws from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..errors import NicheCheckError
from ..sampling.pools import Pool
from ..sampling.spatial import SpatialPool


@dataclass(frozen=True)
class Null:
    """One way of drawing random sets."""

    chance: str
    """What its sets are, in words that follow "models of"."""
    drawn: str
    """How they are made, in words that follow "drawn"."""
    needs_collections: bool = False
    per_species: bool = False
    """Whether its sets depend on more of a species than the number of cells."""


NULLS = {
    "area": Null("random cells of the study area", "from the whole study area"),
    "collections": Null(
        "random cells where collectors went", "from the collection cells", needs_collections=True
    ),
    "effort": Null(
        "random cells drawn as collectors sampled them",
        "from the collection cells in proportion to collection effort",
        needs_collections=True,
    ),
    "spatial": Null(
        "random cells with the same clustering",
        "by turning, mirroring and moving the species' own pattern of cells, after Beale et al. "
        "2008",
        per_species=True,
    ),
}
"""From the easiest to the strictest. The last one that is run decides."""


def in_order(names: Iterable[str]) -> list[str]:
    """Some nulls, each once, with the deciding one last."""
    names = list(names)
    if not names or set(names) - NULLS.keys():
        raise NicheCheckError(f"The nulls are {names}. Choose from {', '.join(NULLS)}.")
    return [name for name in NULLS if name in names]


def check_nulls(names: Iterable[str], correction: str) -> None:
    """Raise unless the nulls suit the model's background."""
    if correction != "none" and "area" in names:
        raise NicheCheckError(
            "The 'area' null cannot test a model that is corrected for bias: random cells of the "
            "area differ from the collection cells, which are that model's background. Choose "
            f"the '{correction}' null, or no bias correction."
        )


def usual_nulls(has_collections: bool, correction: str) -> list[str]:
    """Those that are run unless the user chooses."""
    if correction != "none":
        return [correction]
    return [
        name
        for name, null in NULLS.items()
        if not null.per_species and (has_collections or not null.needs_collections)
    ]


def source_of(name: str, available: Iterable[str], correction: str = "none") -> str:
    """The pool whose cells a null uses. `spatial` prefers those of the collections."""
    if name != "spatial":
        return name
    if correction != "none":
        return correction
    return "collections" if "collections" in available else "area"


def null_pools(
    names: Iterable[str], pools: Mapping[str, Pool], correction: str = "none"
) -> dict[str, Pool]:
    """The pools of some nulls, from the `area` pool and any pools of the collections."""
    chosen = {name: pools[source_of(name, pools, correction)] for name in in_order(names)}
    if "spatial" in chosen:
        source = chosen["spatial"]
        chosen["spatial"] = SpatialPool(source.cells, source.weights, source.size)
    return chosen
