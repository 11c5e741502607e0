"""Text to a tree of conditions."""

from functools import lru_cache
from typing import Any, NamedTuple

import lark

MAX_LENGTH = 2000

_GRAMMAR = r"""
?any: all ("OR"i all)*
?all: term ("AND"i term)*
?term: "NOT"i term -> negation
     | "(" any ")"
     | name OPERATOR value -> comparison
     | name [NOT] "IN"i "(" value ("," value)* ")" -> membership
     | name "IS"i [NOT] "NULL"i -> absence
name: NAME | QUOTED_NAME
value: NUMBER -> number | TEXT -> text | "TRUE"i -> true | "FALSE"i -> false

NOT: "NOT"i
OPERATOR: "<=" | ">=" | "<>" | "!=" | "=" | "<" | ">"
NAME: /[^\W\d][\w.]*/
QUOTED_NAME: /"(?:[^"]|"")+"/
TEXT: /'(?:[^']|'')*'/
NUMBER: /[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?/
%ignore /\s+/
"""
_WORDS = {
    "NAME": "an attribute",
    "OPERATOR": "a comparison",
    "NUMBER": "a number",
    "TEXT": "a text in single quotes",
    "LPAR": "(",
    "RPAR": ")",
    "COMMA": "a comma",
    "$END": "the end",
}


class FilterError(Exception):
    def __init__(self, message: str, position: int) -> None:
        super().__init__(f"at character {position + 1}: {message}")


class Test(NamedTuple):
    """Whether the attribute stands in this relation to any of the values. Without values: whether it is absent."""

    name: str
    position: int
    operator: str
    values: tuple[Any, ...]


class Not(NamedTuple):
    inner: "Condition"


class Join(NamedTuple):
    needs_all: bool
    parts: tuple["Condition", ...]


Condition = Test | Not | Join


def _negated(condition: Condition, negate: object = True) -> Condition:
    return condition if not negate else condition.inner if isinstance(condition, Not) else Not(condition)


@lark.v_args(inline=True)
class _Builder(lark.Transformer[lark.Token, Condition]):
    def any(self, *parts: Condition) -> Condition:
        return Join(False, parts)

    def all(self, *parts: Condition) -> Condition:
        return Join(True, parts)

    def negation(self, inner: Condition) -> Condition:
        return _negated(inner)

    def comparison(self, name: tuple[str, int], operator: lark.Token, value: Any) -> Condition:
        unequal = operator in ("!=", "<>")
        return _negated(Test(*name, "=" if unequal else str(operator), (value,)), unequal)

    def membership(self, name: tuple[str, int], negate: lark.Token | None, *values: Any) -> Condition:
        return _negated(Test(*name, "=", values), negate)

    def absence(self, name: tuple[str, int], negate: lark.Token | None) -> Condition:
        return _negated(Test(*name, "=", ()), negate)

    def name(self, token: lark.Token) -> tuple[str, int]:
        return str(token) if token.type == "NAME" else token[1:-1].replace('""', '"'), token.start_pos or 0

    def number(self, token: lark.Token) -> float:
        return float(token)

    def text(self, token: lark.Token) -> str:
        return token[1:-1].replace("''", "'")

    def true(self) -> bool:
        return True

    def false(self) -> bool:
        return False


_PARSER = lark.Lark(_GRAMMAR, start="any", parser="lalr", lexer="basic", transformer=_Builder())


@lru_cache(256)
def parse(text: str) -> Condition:
    if len(text) > MAX_LENGTH:
        raise FilterError(f"a filter has at most {MAX_LENGTH:,} characters", MAX_LENGTH)
    try:
        return _PARSER.parse(text)  # type: ignore[return-value]
    except lark.UnexpectedCharacters as error:
        cause = "this quote is never closed" if error.char in "'\"" else f"unexpected {error.char!r}"
        raise FilterError(cause, error.pos_in_stream or 0) from None
    except lark.UnexpectedToken as error:
        ended = error.token.type == "$END"
        expected = " or ".join(sorted(_WORDS.get(name, name) for name in error.expected - {"QUOTED_NAME"}))
        found = "the end" if ended else repr(str(error.token))
        raise FilterError(
            f"expected {expected}, not {found}", len(text) if ended else error.token.start_pos or 0
        ) from None
