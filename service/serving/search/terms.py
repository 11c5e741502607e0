"""Turn text into the terms that search compares: words without case or accents, and pairs of characters."""

import re
import unicodedata

# Thai and Lao, Myanmar, Khmer, kana, Chinese characters, and Hangul, which joins particles and compounds to its words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED += "\U00020000-\U0003ffff"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # `\w` leaves out their vowel signs
_WORD = rf"(?:[^\W_{_UNSPACED}]|[{_INDIC}])+"
_WORD_OR_RUN = re.compile(rf"({_WORD})|([{_UNSPACED}]+)")
_JOINER = re.compile(r"(?<=\w)['’./\-](?=\w)")
# The accents of Latin, Greek and Cyrillic letters, and the optional vowels of Hebrew and Arabic.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u065f\u0670]")
# Unicode does not take these apart.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})


def fold(text: str) -> str:
    """Return the text without case and accents, and with full-width and half-width forms as the usual ones."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", text).casefold()
    plain = _ACCENTS.sub("", apart).translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", plain)


def words(folded: str) -> list[str]:
    """Return the words in order. A run of characters in a script without spaces is one word."""
    return [word or run for word, run in _WORD_OR_RUN.findall(folded)]


def of_query(folded: str) -> list[str]:
    """Return the distinct terms that an item must have, whole or as the start of one of its own."""
    terms: list[str] = []
    for word, run in _WORD_OR_RUN.findall(folded):
        terms += [word] if word else _pairs(run)[:-1] or [run]
    return list(dict.fromkeys(terms))


def of_text(folded: str) -> set[str]:
    """Return the terms under which a text is found. "spider-man" has "spider", "man" and "spiderman"."""
    joined = _JOINER.sub("", folded)
    terms: set[str] = set()
    for word, run in _WORD_OR_RUN.findall(folded if joined == folded else f"{folded} {joined}"):
        terms.update([word] if word else _pairs(run))
    return terms


def _pairs(run: str) -> list[str]:
    """Return each character with the next one, and the last one alone."""
    return [run[start : start + 2] for start in range(len(run))]
