"""Try a request: see its list with the reasons, and get it as a command."""

from collections.abc import Mapping
from typing import Any

import flask
import orjson

from api.dashboard import forms, option_fields
from api.dashboard.formats import curl_line
from api.dashboard.pages import items
from api.http.context import context, store
from api.resources.recommendations import RecommendationRequest
from cascade_errors import NotFoundError
from service.monitoring import ab_tests
from service.placements import definitions
from service.placements.names import check_name
from service.serving import inspection, item_attributes

blueprint = flask.Blueprint("try_it", __name__, url_prefix="/try")

_MATCHES_SHOWN = 8
_NOT_STORED = ("model", "interests")  # by a placement


def _picked() -> list[str]:
    return list(dict.fromkeys(flask.request.args.getlist("item")))


def _body() -> dict[str, Any]:
    """Return the body of the `POST /recommendations` that the form describes."""
    form = flask.request.args
    picked = _picked()
    body: dict[str, Any] = {"user_id": form["user_id"]} if form.get("user_id") else {}
    if picked and form.get("items_as") == "basket":
        body["basket"] = picked
    elif picked or not body:
        body["history"] = [{"item_id": item_id} for item_id in picked]
    return body | option_fields.read(form)


def _answer(body: Mapping[str, Any]) -> dict[str, Any]:
    """Return the list that the API would give, with explanations. It gets no id, and is not counted."""
    given = RecommendationRequest().load(body)
    user_id = given.pop("user_id", None)
    history = given.pop("history", ())
    shared = context()
    revisions = shared.recommender.revisions(user_id)
    placed = shared.resolver.place(given, user_id, revisions)
    options = placed.options._replace(explain=True)
    answer = shared.recommender.for_session(user_id, history, options, revisions)
    return orjson.loads(answer.json) | {
        "is_unknown_user": bool(user_id) and not answer.stored_user,
        "challenged_in": placed.test if placed.is_challenged else None,
    }


def _inherited(body: Mapping[str, Any], answer: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that the list took from its placement."""
    test = answer["challenged_in"]
    if test and test.placement:
        return ab_tests.get(store(), test.test_id)["challenger"]["options"]
    return definitions.stored_options(store(), body.get("placement", "")) or {}


def _storable(own: Mapping[str, Any], inherited: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options with which a placement alone gives the same list."""
    options = {**inherited, **own}
    if own.get("filter") and inherited.get("filter"):
        options["filter"] = f"({inherited['filter']}) AND ({own['filter']})"
    return options


def _result() -> dict[str, Any]:
    if editing := flask.request.args.get("editing"):
        check_name(editing, "editing")
    body = _body()
    answer = _answer(body)
    names = [field.name for field in option_fields.FIELDS if field.name in body]
    own = {name: body[name] for name in names if name not in ("placement", *_NOT_STORED)}
    return {
        "answer": answer,
        "curl": curl_line("/recommendations", body),
        "storable": _storable(own, _inherited(body, answer)),
        "not_storable": [name for name in names if name in _NOT_STORED],
    }


@blueprint.get("")
def show() -> Any:
    """Show the form, and the list that it asks for. The form is in the query, so a try can be passed on as a link."""
    matches = []
    result = {}
    try:
        matches = items.find("find")[:_MATCHES_SHOWN]
        result = _result()
    except (*forms.BAD_INPUT, NotFoundError) as error:
        flask.g.problem = forms.Problem.of(error)
    picked = _picked()
    listed = result["answer"]["items"] if result else []
    page = flask.render_template(
        "try_it.html",
        options=option_fields.FIELDS,
        picked=picked,
        matches=[item_id for item_id in matches if item_id not in picked],
        cards=item_attributes.cards(store(), {*picked, *matches, *inspection.named_in(listed)}),
        test=ab_tests.running(store()),
        most_days=ab_tests.most_days(store()),
        **result,
    )
    return page, 200 if result else flask.g.problem.status
