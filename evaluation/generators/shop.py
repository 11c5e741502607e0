"""A made-up shop, and customers whose visits are sessions of views, carts and orders."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from evaluation.generators.generated import Generated
from models.core.data import Floats

# Each department's products with their usual prices. They stand in pairs: the second goes with the first, and runs out.
_DEPARTMENTS = {
    "coffee": {"Grinder": 60, "Beans": 12, "Dripper": 25, "Filters": 5, "Kettle": 45, "Descaler": 7},
    "tea": {"Teapot": 30, "Sencha": 9, "Infuser": 8, "Rooibos": 6, "Mug": 11, "Honey": 8},
    "baking": {"Mixer": 180, "Flour": 4, "Tin": 14, "Parchment": 3, "Banneton": 18, "Yeast": 2},
    "running": {"Trainers": 110, "Socks": 12, "Bottle": 15, "Electrolytes": 9, "Headlamp": 35, "Batteries": 6},
    "camping": {"Stove": 55, "Gas": 7, "Tent": 220, "Pegs": 9, "Lantern": 28, "Candles": 5},
    "garden": {"Planter": 24, "Compost": 8, "Trowel": 13, "Seeds": 3, "Sprayer": 19, "Feed": 10},
    "drawing": {"Pen": 40, "Ink": 11, "Easel": 70, "Canvas": 14, "Pencils": 16, "Sketchbook": 12},
    "pets": {"Bowl": 12, "Kibble": 22, "Leash": 20, "Treats": 5, "Brush": 10, "Shampoo": 9},
}
_BRANDS = ("Alder", "Birch", "Cobalt", "Dune", "Ember", "Fjord", "Grove", "Heron")
_START = 1_704_067_200  # the year 2024
_DAY_SECONDS = 86_400

_CART_CHANCE = 0.4  # after a view
_ORDER_CHANCE = 0.75  # for a cart that is not empty
_COMPANION_CHANCE = 0.6  # that the product which goes with another joins it in the cart
_REORDER_CHANCE = 0.3  # on each visit, for each product that runs out


class _Product(NamedTuple):
    item_id: str
    department: int
    brand: int
    price: float
    runs_out: bool
    row: dict[str, Any]


def generate(customers: int = 300, seed: int = 0) -> Generated:
    """Return the catalogue and the customers' events."""
    random = np.random.default_rng(seed)
    products = list(_make_products(random))
    departments = np.array([product.department for product in products])
    brands = np.array([product.brand for product in products])
    appeal = random.normal(0, 0.6, len(products))

    events = []
    for customer in range(customers):
        own_departments = random.choice(len(_DEPARTMENTS), 2, replace=False)
        own_brand = random.integers(len(_BRANDS))
        weights = np.exp(appeal + 3 * np.isin(departments, own_departments) + 1.2 * (brands == own_brand))
        events += _visit_often(random, f"customer-{customer + 1}", products, weights)
    return Generated([product.row for product in products], events)


def _make_products(random: np.random.Generator) -> Iterator[_Product]:
    """Yield every product of every brand. One that runs out follows the one that it goes with."""
    for department, (category, usual_prices) in enumerate(_DEPARTMENTS.items()):
        for brand, brand_name in enumerate(_BRANDS):
            for position, (name, usual_price) in enumerate(usual_prices.items()):
                item_id = f"{brand_name}-{name}".lower()
                price = round(usual_price * random.uniform(0.7, 1.4), 1)
                attributes = {
                    "title": f"{brand_name} {name}",
                    "category": category,
                    "brand": brand_name,
                    "price": price,
                    "in_stock": random.random() < 0.95,
                    "on_sale": random.random() < 0.15,
                }
                row = {"item_id": item_id, "attributes": attributes}
                yield _Product(item_id, department, brand, price, position % 2 == 1, row)


def _visit_often(
    random: np.random.Generator, user_id: str, products: list[_Product], weights: Floats
) -> list[dict[str, Any]]:
    """Return one customer's events, from visits on a few days of the year."""
    rows = []
    supplies: set[int] = set()  # what they have bought that runs out
    days = np.sort(random.choice(365, random.integers(3, 9), replace=False))
    for visit, day in enumerate(days.tolist(), 1):
        time = _START + day * _DAY_SECONDS + int(random.integers(8 * 3600, 22 * 3600))
        cart = []
        for index, is_wanted in _browse(random, products, weights, supplies):
            time += int(random.integers(20, 200))
            row = {"user_id": user_id, "item_id": products[index].item_id}
            rows.append(row | {"event": "view", "timestamp": time})
            if is_wanted:
                rows.append(row | {"event": "cart", "timestamp": time + 10})
                cart.append(index)
        if random.random() >= _ORDER_CHANCE:
            continue
        order = {"user_id": user_id, "event": "purchase", "timestamp": time + 120, "basket_id": f"{user_id}-{visit}"}
        for index in dict.fromkeys(cart):
            product = products[index]
            count = int(random.integers(1, 4)) if product.runs_out else 1
            rows.append(order | {"item_id": product.item_id, "count": count, "value": round(count * product.price, 1)})
            if product.runs_out:
                supplies.add(index)
    return rows


def _browse(
    random: np.random.Generator, products: list[_Product], weights: Floats, supplies: set[int]
) -> Iterator[tuple[int, bool]]:
    """Yield the products that one session views, and whether each goes into the cart. It keeps to one department."""
    first = random.choice(len(products), p=weights / weights.sum())
    nearby = weights * [product.department == products[first].department for product in products]
    viewed = random.choice(len(products), random.integers(2, 6), replace=False, p=nearby / nearby.sum())
    for index in viewed.tolist():
        is_wanted = random.random() < _CART_CHANCE
        yield index, is_wanted
        if is_wanted and not products[index].runs_out and random.random() < _COMPANION_CHANCE:
            yield index + 1, True
    for index in sorted(supplies):
        if random.random() < _REORDER_CHANCE:
            yield index, True
