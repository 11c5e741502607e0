"""A small store with an answer planted in it: jazz fans like jazz, and metal fans like metal."""

import random

GENRES = ("jazz", "metal")
TRACKS = 30
ITEMS = [
    {
        "item_id": f"{genre}-{number}",
        "attributes": {"genres": [genre], "year": 1970 + number, "title": f"{genre} {number}"},
    }
    for genre in GENRES
    for number in range(TRACKS)
]


def ratings(fans=30):
    """Return the ratings of `fans` fans of each genre. Each likes 12 tracks of theirs, and dislikes 2 of the other."""
    chance = random.Random(0)
    rows = []
    for genre, other in (GENRES, GENRES[::-1]):
        for fan in range(fans):
            user_id = f"{genre}-fan-{fan}"
            likes = _opinions(chance, genre, 12, stars=[4, 5])
            dislikes = _opinions(chance, other, 2, stars=[1, 2])
            for item_id, rating in likes + dislikes:
                timestamp = 1_700_000_000 + chance.randrange(10**6)
                rows.append({"user_id": user_id, "item_id": item_id, "rating": rating, "timestamp": timestamp})
    return rows


def _opinions(chance, genre, count, stars):
    numbers = chance.sample(range(TRACKS), count)
    return [(f"{genre}-{number}", chance.choice(stars)) for number in numbers]


def load(client):
    """Post the items and the ratings, and return the client."""
    client.ok("POST", "/items", ITEMS)
    client.ok("POST", "/ratings", ratings())
    return client


def genres(item_ids):
    """Return the set of genres that these item or user ids begin with."""
    return {item_id.partition("-")[0] for item_id in item_ids}
