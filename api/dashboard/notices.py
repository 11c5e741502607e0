"""Tell the operator what a form's action came to, once, on the page that follows it."""

from typing import Any

import flask

from api.dashboard.formats import moment
from api.dashboard.shell import go, set_cookie

_COOKIE = "cascade_notice"
_SECONDS = 60


def attach(dashboard: flask.Blueprint) -> None:
    """Give every page its `notice`."""
    dashboard.context_processor(_take)


def tell(text: str, endpoint: str, **values: Any) -> flask.Response:
    """Return a redirect to a page that will show this text."""
    return set_cookie(go(endpoint, **values), _COOKIE, text, max_age=_SECONDS)


def _take() -> dict[str, str | None]:
    text = flask.request.cookies.get(_COOKIE)
    if text:
        flask.after_this_request(_forget)
    return {"notice": text}


def _forget(response: Any) -> Any:
    return set_cookie(response, _COOKIE, "", max_age=0)


def of_cancelling(subject: str, status: str) -> str:
    """Say what became of a job or an experiment, given its status after the request to cancel it."""
    if status == "cancelled":
        return f"{subject} is cancelled."
    ending = status if status in ("succeeded", "failed") else "ended"
    return f"{subject} had already {ending}, so nothing was stopped."


def of_training(job_id: int, test: dict[str, Any] | None) -> str:
    """Say that a training was queued, and what that means for the running A/B test."""
    text = f"Training was queued as job {job_id}."
    if test and not test["placement"]:
        text += f" Activating its version ends A/B test {test['test_id']}."
    return text


def of_starting(test: dict[str, Any]) -> str:
    """Say that an A/B test has started."""
    return f"A/B test {test['test_id']} has started, and runs until {moment(test['ends_at'])}."
