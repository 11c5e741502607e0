"""The dashboard without a browser."""

import html
import re

import pytest

from api.app import create_app

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def words(reply):
    """Return the text that a page shows, with single spaces."""
    text = re.sub(r"<script.*?</script>|<[^>]+>", "", reply.text.replace("</td>", " "), flags=re.DOTALL)
    return " ".join(html.unescape(text).split())


def marked(reply):
    """Return the names of the fields that a page marks as wrong."""
    return re.findall(r'name="([^"]+)"[^>]*aria-invalid', reply.text)


class Visitor:
    """A browser without scripts: it keeps its cookie, and posts forms with their token."""

    def __init__(self, app):
        self.client = app.test_client()

    def get(self, url, **query):
        return self.client.get(f"/dashboard{url}", query_string=query or None)

    def post(self, url, form=(), **options):
        page = self.get("/sign-in").text
        token = re.search(r'name="csrf_token" value="(\w+)"', page)[1]
        return self.client.post(f"/dashboard{url}", data={"csrf_token": token, **dict(form)}, **options)

    def submit(self, url, form=()):
        """Post a form, and return the text of the page that it leads to."""
        return words(self.post(url, form, follow_redirects=True))

    def read(self, url, **query):
        """Return the text of a page that must exist."""
        reply = self.get(url, **query)
        assert reply.status_code == 200, words(reply)
        return words(reply)

    @property
    def cookie(self):
        return self.client.get_cookie("cascade_session", path="/dashboard")

    def on_replica(self, store):
        """Return a visitor with the same cookie, on another application that shares the store."""
        other = Visitor(create_app(store))
        other.client.set_cookie("cascade_session", self.cookie.value, path="/dashboard")
        return other
