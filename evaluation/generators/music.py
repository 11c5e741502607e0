"""A made-up music catalogue, and listeners whose ratings follow their tastes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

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
_START, _SPAN = 1_704_067_200, 365 * 86_400  # the year 2024


@dataclass(frozen=True)
class Music:
    items: list[dict[str, Any]]
    ratings: list[dict[str, Any]]


def generate(listeners: int = 800, tracks: int = 2000, seed: int = 0) -> Music:
    """Each listener is fond of two neighbouring genres, and rates from 1 to 5. There are titles for 2,000 tracks."""
    random, names, openers = np.random.default_rng(seed), list(_GENRES), _OPENERS.split()
    genre = np.arange(tracks) % len(names)
    typical = np.array([traits for traits, _ in _GENRES.values()])
    traits = typical[genre] + random.normal(0, (9, 0.07, 0.07, 7), (tracks, 4))
    titles = [
        random.permutation([f"{opener} {ending}" for opener in openers for ending in endings.split()])
        for _, endings in _GENRES.values()
    ]
    items: list[dict[str, Any]] = []
    for track, (tempo, energy, acousticness, year) in enumerate(traits.tolist()):
        title = str(titles[genre[track]][track // len(names)])
        attributes = {
            "title": title,
            "genres": [names[genre[track]]],
            "year": min(round(year), 2024),
            "tempo": round(tempo),
            "energy": round(min(max(energy, 0), 1), 2),
            "acousticness": round(min(max(acousticness, 0), 1), 2),
        }
        items.append({"item_id": title.lower().replace(" ", "-"), "attributes": attributes})

    quality, sound = random.normal(0, 1, tracks), (traits - traits.mean(axis=0)) / traits.std(axis=0)
    ratings = []
    for listener in range(listeners):
        favourite = random.integers(tracks)
        fondness = (genre == genre[favourite]) + 0.6 * (genre == genre[favourite] ^ 1)
        fondness += 0.6 * np.exp(-np.square(sound - sound[favourite]).sum(axis=1))
        chance = np.exp(2.6 * fondness + 0.9 * quality)
        heard = random.choice(tracks, min(int(random.integers(15, 60)), tracks), replace=False, p=chance / chance.sum())
        stars = 2.2 + 1.6 * fondness[heard] + 0.25 * quality[heard] + random.normal(0, 0.5, len(heard))
        ratings += [
            {
                "user_id": f"listener-{listener + 1}",
                "item_id": items[track]["item_id"],
                "rating": rating,
                "timestamp": _START + int(random.integers(_SPAN)),
            }
            for track, rating in zip(heard.tolist(), stars.round().clip(1, 5).tolist(), strict=True)
        ]
    return Music(items, ratings)
