"""Read a form or a query through the API's schemas, so that both refuse the same things. Show a refusal in place."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from typing import Any, NamedTuple

import flask
import marshmallow as ma

from api.http import errors
from api.http.fields import Id
from cascade_errors import CascadeError, InvalidError, MethodError

REFUSALS = (ma.ValidationError, CascadeError)
BAD_INPUT = (ma.ValidationError, InvalidError)

View = Callable[..., Any]


class Problem(NamedTuple):
    """The error that the API would give."""

    status: int
    field: str | None
    message: str

    @classmethod
    def of(cls, error: Exception) -> "Problem":
        return cls(**errors.respond(error).get_json()["error"])

    @property
    def text(self) -> str:
        if self.field and self.status != 404:
            return f"{self.field}: {self.message}"
        return self.message[:1].upper() + self.message[1:]

    def is_about(self, name: str) -> bool:
        """Whether the fault is in the form's field of this name, or in a part of its value."""
        field = self.field or ""
        return field == name or field.startswith((f"{name}.", f"{name}["))


def read(schema: type[ma.Schema], **more: Any) -> dict[str, Any]:
    """Return the form and the query, and `more`, as the schema loads them. An empty field counts as left out."""
    given = filled(flask.request.values) | more
    return schema(unknown=ma.EXCLUDE).load(given)


def exact_id(name: str) -> str:
    """Return an id from the query, with any spaces around it. A path would not do: browsers rewrite one with `..`."""
    schema = ma.Schema.from_dict({name: Id()})
    return schema().load({name: flask.request.args.get(name, "")})[name]


def filled(fields: Mapping[str, str]) -> dict[str, str]:
    """Return the fields that are not blank, without the spaces around their texts."""
    return {name: text.strip() for name, text in fields.items() if text.strip()}


def params(method: str) -> dict[str, str]:
    """Return the text of a method's parameters by name, from the filled fields that are named METHOD.PARAMETER."""
    found = {}
    for field, text in filled(flask.request.form).items():
        owner, _, name = field.partition(".")
        if owner == method and name:
            found[name] = text
    return found


@contextmanager
def naming(method: str) -> Iterator[None]:
    """Name a refused parameter as the form does, with its method."""
    try:
        yield
    except MethodError as error:
        field = (error.field or "method").replace("params.", f"{method}.", 1)
        raise MethodError(error.message, field) from None


def shown_again_by(page: View) -> Callable[[View], View]:
    """Decorate a view that takes a form. If its input is refused, `page` shows the form again, with `g.problem`."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(**arguments: Any) -> Any:
            try:
                return view(**arguments)
            except BAD_INPUT as error:
                flask.g.problem = Problem.of(error)
                return flask.make_response(page(**arguments)), flask.g.problem.status

        return guarded

    return decorate
