"""A catalogue of three departments, each larger than a method's pool of candidates, with customers who keep to one."""

import random

DEPARTMENTS = ("garden", "kitchen", "toys")
PER_DEPARTMENT = 320
SOLD = 40  # only the first so many items of a department have buyers
BUYERS = {"garden": 60, "kitchen": 40, "toys": 15}


def _attributes(department, number):
    attributes = {
        "title": f"{department} {('basic', 'deluxe', 'mini')[number % 3]} {number}",
        "department": department,
        "colours": [("red", "green", "blue", "black", "white")[number % size] for size in (4, 5)],
        "price": number % 50,
    }
    if number % 10:
        attributes["brand"] = f"{department}-{number % 7}"
    return attributes


ITEMS = {
    f"{department}-{number}": _attributes(department, number)
    for department in DEPARTMENTS
    for number in range(PER_DEPARTMENT)
}


def load(client):
    """Post the items and the likes, and return the client. Customers have ids such as `garden-buyer-0`."""
    chance = random.Random(0)
    rows = [
        {"user_id": f"{department}-buyer-{buyer}", "item_id": f"{department}-{number}", "timestamp": 10**9 + step}
        for department, n_buyers in BUYERS.items()
        for buyer in range(n_buyers)
        for step, number in enumerate(chance.sample(range(SOLD), 10))
    ]
    client.ok("POST", "/items", [{"item_id": item_id, "attributes": ITEMS[item_id]} for item_id in ITEMS])
    client.ok("POST", "/ratings", rows)
    return client
