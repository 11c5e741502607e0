"""What the generators of demo data return."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Generated:
    """Items, and ratings or events, as rows in the form that the API takes."""

    items: list[dict[str, Any]]
    ratings: list[dict[str, Any]]
