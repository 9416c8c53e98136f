"""A made-up island whose truth is known: climate, roads, biased collecting and two futures."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arrays import Flags, Floats, Ints

ROWS, COLUMNS = 110, 140
SOILS = ("sand", "clay", "limestone", "peat")
COLLECTIONS = 2500
OTHER_SPECIES = 60


@dataclass(frozen=True)
class Species:
    """A species, what is true of it, and the (records, 2) rows and columns where it was found."""

    name: str
    truth: str
    cells: Ints


@dataclass(frozen=True)
class Island:
    """Layers are (ROWS, COLUMNS) arrays with NaN at sea."""

    current: dict[str, Floats]
    future: dict[str, Floats]
    hot_future: dict[str, Floats]
    """Warmer and drier everywhere, so that ranges shrink and the lowlands leave today's climate."""
    soil: Floats
    broken: Flags
    """Where the future breaks the link between summer heat and winter cold, within their ranges."""
    roads: list[Floats]
    """(vertices, 2) rows and columns"""
    species: list[Species]
    others: list[Species]
    """The rest of the target group. None has a niche."""


def make_island(seed: int) -> Island:
    """Generate the island."""
    from scipy.ndimage import distance_transform_edt, gaussian_filter

    rng = np.random.default_rng(seed)
    rows, columns = np.indices((ROWS, COLUMNS))
    south, east = 2 * rows / (ROWS - 1) - 1, 2 * columns / (COLUMNS - 1) - 1

    def noise(width: float) -> Floats:
        field = gaussian_filter(rng.normal(size=(ROWS, COLUMNS)), width)
        return np.tanh((field - field.mean()) / field.std() / 2) * 2

    def hill(row: float, column: float, width: float) -> Floats:
        return np.exp(-((south - row) ** 2 + (east - column) ** 2) / (2 * width**2))

    inland = 0.9 - np.hypot(south, east) + 0.05 * noise(7)
    land = inland > 0
    elevation = inland.clip(0) * (500 + 120 * noise(3)) + 1900 * hill(-0.2, 0.3, 0.2)
    elevation += 1100 * hill(0.3, 0.1, 0.13)
    summer = 32 - 0.006 * elevation + 0.8 * south + 0.2 * noise(4)
    winter = summer - 11 + 0.35 * noise(5)
    rain = 1900 + 550 * east + 0.3 * elevation + 220 * noise(6)
    dryness = 45 - 0.012 * (rain - 1900) + 5 * noise(8)
    soil = np.argmax([noise(6) for _ in SOILS], axis=0) + 1.0

    # Winters cool by 3 degrees on a warm plain, where both temperatures stay within their ranges.
    broken = land & (np.hypot(south - 0.05, east + 0.45) < 0.2)
    current = {"summer_heat": summer, "winter_cold": winter}
    current |= {"rainfall": rain, "seasonality": dryness}
    future = {**current, "summer_heat": summer + 0.3, "winter_cold": winter + 0.3 - 3 * broken}
    hot_future = {"summer_heat": summer + 2, "winter_cold": winter + 2}
    hot_future |= {"rainfall": rain - 150, "seasonality": dryness + 1.8}

    angles = np.linspace(0.55 * np.pi, 1.6 * np.pi, 60)
    shapes = [0.72 * np.stack([np.sin(angles), np.cos(angles)], axis=1)]
    shapes += [np.linspace([0, -0.72], [-0.2, 0.3], 60), np.linspace([0.7, -0.1], [0.3, 0.1], 60)]
    roads: list[Floats] = [(shape + 1) / 2 * [ROWS - 1, COLUMNS - 1] for shape in shapes]
    off_road = np.ones(land.shape, bool)
    off_road[tuple(np.concatenate(roads).round().astype(int).T)] = False
    effort = land * (np.exp(-distance_transform_edt(off_road) / 1.5) + 0.004)

    def collect(name: str, truth: str, suitability: Floats | float, records: int) -> Species:
        chances = (effort * suitability).ravel()
        drawn = rng.choice(chances.size, records, p=chances / chances.sum())
        return Species(name, truth, np.stack(np.divmod(drawn, COLUMNS), axis=1))

    species = [
        collect("Exemplum montanum", "niche: cool summers", np.exp(-((summer - 22) ** 2) / 5), 45),
        collect(
            "Exemplum pluviale", "niche: much rain", np.exp((rain - 2300).clip(max=0) / 70), 35
        ),
        collect("Exemplum calcicola", "niche: limestone", (soil == 3) + 0.002, 30),
        collect("Exemplum vagans", "no niche", 1, 40),
        collect("Exemplum viarum", "no niche", 1, 60),
        collect("Exemplum commune", "no niche", 1, 12),
        collect("Exemplum rarum", "too rare to test", 1, 3),
    ]
    each = COLLECTIONS // OTHER_SPECIES
    others = [collect(f"Alia species {i + 1}", "no niche", 1, each) for i in range(OTHER_SPECIES)]

    def ashore(layers: dict[str, Floats]) -> dict[str, Floats]:
        return {name: np.where(land, layer, np.nan) for name, layer in layers.items()}

    soil = np.where(land, soil, np.nan)
    climates = ashore(current), ashore(future), ashore(hot_future)
    return Island(*climates, soil, broken, roads, species, others)
