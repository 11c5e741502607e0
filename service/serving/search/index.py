"""An inverted index from search terms to items. The terms are sorted, so that a prefix is one slice."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from models.core.data import Attributes, Ints
from models.core.parts import Part
from service.data.titles import title_attribute
from service.serving.search import terms
from service.training.texts import Texts

MAX_CHARACTERS = 1000  # of one attribute that are searched

_TITLE_WEIGHT = 100  # and up to as much again in a short title
_OTHER_WEIGHT = 40
_URL = re.compile(r"(?:https?:)?//\S+")
_BRACKETS_AT_END = re.compile(r"(?<=\S)\s*[(\[].*[)\]]\s*$")
_AFTER_ALL = "\U0010ffff"


class TermIndex(Part):
    """The items that have `terms[t]` are `items[starts[t]:starts[t + 1]]`. `weights` says how much it means to each."""

    terms: Texts  # ascending
    starts: Ints
    items: Ints
    weights: Ints  # uint8

    def find(self, term: str) -> tuple[slice, slice]:
        """Return the entries of this term, and those of the longer terms that start with it."""
        known: Any = self.terms
        first = bisect_left(known, term)
        longer = bisect_right(known, term, first, min(first + 1, len(known)))
        end = bisect_left(known, term + _AFTER_ALL, longer)
        return slice(self.starts[first], self.starts[longer]), slice(self.starts[longer], self.starts[end])


def build(catalogue: Iterable[tuple[int, Attributes]]) -> TermIndex:
    """Index pairs of an item and its attributes."""
    entries: dict[str, array[int]] = defaultdict(lambda: array("i"))  # an item, its weight, the next item...
    for item, attributes in catalogue:
        for term, weight in _weighted_terms(attributes).items():
            entries[term].extend((item, weight))

    ascending = sorted(entries)
    starts = np.cumsum([0, *(len(entries[term]) // 2 for term in ascending)])
    flat = np.frombuffer(b"".join(entries[term] for term in ascending), np.int32)
    return TermIndex(Texts.of(ascending), starts, flat[::2].copy(), flat[1::2].astype(np.uint8))


def exact_term(folded: str) -> str:
    """Return a term for a whole title, whatever its punctuation, unless it has nothing else. No word starts like it."""
    return "=" + " ".join(terms.words(folded) or folded.split())


def loose_term(folded: str) -> str:
    """Return a term for a title's words in any order, so that "the matrix" finds "Matrix, The"."""
    return "~" + " ".join(sorted(terms.words(folded) or folded.split()))


def _weighted_terms(attributes: Attributes) -> dict[str, int]:
    title_name = title_attribute(attributes)
    weights = {}
    for text in _other_texts(attributes, title_name):
        weights.update(dict.fromkeys(terms.of_text(terms.fold(text[:MAX_CHARACTERS])), _OTHER_WEIGHT))
    if title_name:
        title = terms.fold(attributes[title_name][:MAX_CHARACTERS])
        own_terms = terms.of_text(title)
        weight = _TITLE_WEIGHT + _TITLE_WEIGHT // max(len(own_terms), 1)
        whole_terms = [exact_term(title), loose_term(_BRACKETS_AT_END.sub("", title))]
        weights.update(dict.fromkeys([*own_terms, *whole_terms], weight))
    return weights


def _other_texts(attributes: Attributes, title_name: str | None) -> Iterator[str]:
    """Yield the texts and the tags, except the title and web addresses."""
    for name, value in attributes.items():
        if isinstance(value, str) and name != title_name and not _URL.fullmatch(value):
            yield value
        elif isinstance(value, list) and value and isinstance(value[0], str):
            yield " ".join(tag for tag in value if not _URL.fullmatch(tag))
