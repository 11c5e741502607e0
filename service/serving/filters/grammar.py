"""Parse the text of a filter into a tree of conditions."""

from functools import lru_cache
from typing import Any, NamedTuple

import lark

from cascade_errors import InvalidError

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
# How an error message names the grammar's tokens.
_TOKEN_NAMES = {
    "NAME": "an attribute",
    "OPERATOR": "a comparison",
    "NUMBER": "a number",
    "TEXT": "a text in single quotes",
    "LPAR": "(",
    "RPAR": ")",
    "COMMA": "a comma",
    "$END": "the end",
}


class Attribute(NamedTuple):
    """An attribute that a filter names."""

    name: str
    position: int  # in the filter's text, for error messages


class Comparison(NamedTuple):
    """True where the attribute stands in this relation to any of the values."""

    attribute: Attribute
    operator: str  # =, <, <=, > or >=
    values: tuple[Any, ...]


class IsNull(NamedTuple):
    """True where the item lacks the attribute."""

    attribute: Attribute


class Not(NamedTuple):
    inner: "Condition"


class And(NamedTuple):
    parts: tuple["Condition", ...]


class Or(NamedTuple):
    parts: tuple["Condition", ...]


Condition = Comparison | IsNull | Not | And | Or


@lark.v_args(inline=True)
class _TreeBuilder(lark.Transformer[lark.Token, Condition]):
    """Builds the tree while the text is parsed. Each method is named after a rule of the grammar."""

    def any(self, *parts: Condition) -> Condition:
        return Or(parts)

    def all(self, *parts: Condition) -> Condition:
        return And(parts)

    def negation(self, inner: Condition) -> Condition:
        # Double negations cancel out, so that a long run of them cannot make the tree too deep to evaluate.
        return inner.inner if isinstance(inner, Not) else Not(inner)

    def comparison(self, attribute: Attribute, operator: lark.Token, value: Any) -> Condition:
        if operator in ("!=", "<>"):
            return Not(Comparison(attribute, "=", (value,)))
        return Comparison(attribute, str(operator), (value,))

    def membership(self, attribute: Attribute, negated: lark.Token | None, *values: Any) -> Condition:
        condition = Comparison(attribute, "=", values)
        return Not(condition) if negated else condition

    def absence(self, attribute: Attribute, negated: lark.Token | None) -> Condition:
        condition = IsNull(attribute)
        return Not(condition) if negated else condition

    def name(self, token: lark.Token) -> Attribute:
        name = str(token) if token.type == "NAME" else _unquote(token)
        return Attribute(name, token.start_pos or 0)

    def number(self, token: lark.Token) -> int | float:
        # As in an attribute, a whole number that fits 64 bits keeps every digit. A float has only 53.
        is_whole = token.lstrip("+-").isdigit()
        if is_whole and abs(int(token)) < 2**63:
            return int(token)
        return float(token)

    def text(self, token: lark.Token) -> str:
        return _unquote(token)

    def true(self) -> bool:
        return True

    def false(self) -> bool:
        return False


def _unquote(quoted: str) -> str:
    """Return what stands between the quotes. As in SQL, a doubled quote there means one."""
    quote = quoted[0]
    return quoted[1:-1].replace(quote + quote, quote)


_PARSER = lark.Lark(_GRAMMAR, start="any", parser="lalr", lexer="basic", transformer=_TreeBuilder())


@lru_cache(256)
def parse(text: str) -> Condition:
    """Return the filter's tree, or raise an `InvalidError` that says where the text goes wrong."""
    if len(text) > MAX_LENGTH:
        raise error_at(MAX_LENGTH, f"a filter has at most {MAX_LENGTH:,} characters")
    try:
        return _PARSER.parse(text)  # type: ignore[return-value]
    except lark.UnexpectedCharacters as error:
        cause = "this quote is never closed" if error.char in "'\"" else f"unexpected {error.char!r}"
        raise error_at(error.pos_in_stream or 0, cause) from None
    except lark.UnexpectedToken as error:
        names = [_TOKEN_NAMES.get(token, token) for token in error.expected if token != "QUOTED_NAME"]
        expected = " or ".join(sorted(names))
        if error.token.type == "$END":
            raise error_at(len(text), f"expected {expected}, not the end") from None
        raise error_at(error.token.start_pos or 0, f"expected {expected}, not {str(error.token)!r}") from None


def error_at(position: int, message: str) -> InvalidError:
    """Return the error for a fault at this position of a filter's text, counted from 0."""
    return InvalidError(f"at character {position + 1}: {message}")
