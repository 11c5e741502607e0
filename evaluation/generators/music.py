"""A made-up music catalogue, and listeners whose ratings follow their tastes."""

from typing import Any

import numpy as np

from evaluation.generators.generated import Generated
from models.core.data import Floats, Ints

# The typical tempo, energy, acousticness and year of each genre, and the words that its titles end on.
_GENRES = {
    "jazz": ((120, 0.35, 0.80, 1962), "Swing Stomp Changes Bounce Quintet"),
    "blues": ((90, 0.45, 0.70, 1968), "Blues Shuffle Boogie Moan Holler"),
    "classical": ((80, 0.15, 0.97, 1975), "Sonata Nocturne Prelude Fugue Adagio"),
    "ambient": ((65, 0.10, 0.45, 2008), "Drift Haze Tides Horizon Stillness"),
    "techno": ((135, 0.90, 0.03, 2012), "Circuit Pulse Sequence Voltage Grid"),
    "house": ((124, 0.80, 0.08, 2005), "Groove Floor Fever Strobe Anthem"),
    "metal": ((165, 0.97, 0.02, 1994), "Throne Forge Wrath Siege Requiem"),
    "rock": ((128, 0.78, 0.15, 1981), "Highway Riot Engine Thunder Radio"),
    "folk": ((98, 0.28, 0.92, 1972), "Ballad Meadow Lantern Harvest Reel"),
    "soul": ((104, 0.55, 0.50, 1970), "Promise Heartache Devotion Embrace Testimony"),
}
_OPENERS = (
    "Amber Autumn Blue Broken Burning Copper Crimson Distant Drifting Early Electric Endless Fading Frozen Golden "
    "Hidden Hollow Last Little Lonely Lost Midnight Morning Neon Northern Paper Quiet Restless Rising Secret Silver "
    "Slow Southern Stolen Summer Sunday Velvet Wandering Wild Winter"
)
_TRAIT_DEVIATIONS = (9, 0.07, 0.07, 7)  # of a track from what is typical of its genre
_START = 1_704_067_200  # the year 2024
_YEAR_SECONDS = 365 * 86_400


def generate(listeners: int = 800, tracks: int = 2000, seed: int = 0) -> Generated:
    """Return a catalogue and its ratings, from 1 to 5. There are titles for at most 2,000 tracks."""
    random = np.random.default_rng(seed)
    genres = np.arange(tracks) % len(_GENRES)
    typical_traits = np.array([typical for typical, _ in _GENRES.values()])
    traits = typical_traits[genres] + random.normal(0, _TRAIT_DEVIATIONS, (tracks, len(_TRAIT_DEVIATIONS)))
    items = _make_items(random, genres, traits)

    quality = random.normal(0, 1, tracks)
    standardised = (traits - traits.mean(axis=0)) / traits.std(axis=0)
    ratings = []
    for listener in range(listeners):
        fondness = _draw_fondness(random, genres, standardised)
        weights = np.exp(2.6 * fondness + 0.9 * quality)
        n_heard = min(int(random.integers(15, 60)), tracks)
        heard = random.choice(tracks, n_heard, replace=False, p=weights / weights.sum())
        stars = 2.2 + 1.6 * fondness[heard] + 0.25 * quality[heard] + random.normal(0, 0.5, n_heard)
        stars = stars.round().clip(1, 5)
        for track, rating in zip(heard.tolist(), stars.tolist(), strict=True):
            row = {
                "user_id": f"listener-{listener + 1}",
                "item_id": items[track]["item_id"],
                "rating": rating,
                "timestamp": _START + int(random.integers(_YEAR_SECONDS)),
            }
            ratings.append(row)
    return Generated(items, ratings)


def _make_items(random: np.random.Generator, genres: Ints, traits: Floats) -> list[dict[str, Any]]:
    """Return each track's row, with a title that no other track has."""
    genre_names = list(_GENRES)
    titles_by_genre = []
    for _, endings in _GENRES.values():
        titles = [f"{opener} {ending}" for opener in _OPENERS.split() for ending in endings.split()]
        titles_by_genre.append(random.permutation(titles).tolist())

    items = []
    for track, (tempo, energy, acousticness, year) in enumerate(traits.tolist()):
        genre = genres[track]
        number_in_genre = track // len(_GENRES)
        title = titles_by_genre[genre][number_in_genre]
        attributes = {
            "title": title,
            "genres": [genre_names[genre]],
            "year": min(round(year), 2024),
            "tempo": round(tempo),
            "energy": _as_share(energy),
            "acousticness": _as_share(acousticness),
        }
        items.append({"item_id": title.lower().replace(" ", "-"), "attributes": attributes})
    return items


def _as_share(value: float) -> float:
    clipped = min(max(value, 0), 1)
    return round(clipped, 2)


def _draw_fondness(random: np.random.Generator, genres: Ints, standardised_traits: Floats) -> Floats:
    """Return how fond a new listener is of each track.

    They have a favourite track, and are fond of its genre, of the related genre, and of whatever sounds like it.
    """
    favourite = random.integers(len(genres))
    favourite_genre = genres[favourite]
    related_genre = favourite_genre ^ 1  # the genres stand in pairs: 0 with 1, 2 with 3, and so on
    squared_distances = np.square(standardised_traits - standardised_traits[favourite]).sum(axis=1)
    return (genres == favourite_genre) + 0.6 * (genres == related_genre) + 0.6 * np.exp(-squared_distances)
