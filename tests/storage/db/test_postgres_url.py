import socket
import sys

import pytest

from storage.db import postgres_url
from tests.support.postgres import Postgres, set_defaults

on_postgres = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)


@on_postgres
def test_a_url_may_list_several_hosts(cascade, variables, database_url):
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))  # it does not listen, so it refuses connections
        _, port = down.getsockname()
        variables["CASCADE_DATABASE_URL"] = database_url.replace("@", f"@127.0.0.1:{port},")
        assert "is now at revision" in cascade("migrate").stdout


@on_postgres
def test_of_several_hosts_none_that_is_read_only_is_taken(cascade, variables, database_url, postgres):
    cascade("migrate")
    set_defaults(database_url, default_transaction_read_only="on")
    variables["CASCADE_DATABASE_URL"] = database_url.replace("@", f"@127.0.0.1:{postgres.port},")
    assert "read-only" in cascade("models", code=1).stderr


@on_postgres
def test_options_that_hosts_add_for_other_clients_do_no_harm(cascade, variables):
    variables["CASCADE_DATABASE_URL"] += "?pgbouncer=true&connection_limit=1"
    assert "is now at revision" in cascade("migrate").stdout


@on_postgres
@pytest.mark.parametrize(
    ("ending", "cause"),
    [("?colour=red", "no option 'colour'"), ("?schema=shop", "CASCADE_SCHEMA"), ("?port=many", "must look like")],
)
def test_a_bad_option_is_named_in_a_line(cascade, variables, ending, cause):
    variables["CASCADE_DATABASE_URL"] += ending
    (line,) = cascade("migrate", code=1).stderr.splitlines()
    assert cause in line
    assert Postgres.PASSWORD not in line


@pytest.mark.parametrize(
    ("text", "hosts", "ports"),
    [
        ("postgresql://u:p@a:1,b:2/db", "a,b", "1,2"),
        ("postgres://a,b/db?sslmode=require", "a,b", ","),
        ("postgresql://u:p,q@[::1]:1,b/db", "::1,b", "1,"),
    ],
)
def test_a_list_of_hosts_is_read_as_libpq_reads_it(text, hosts, ports):
    url = postgres_url.parse(text).url
    assert (url.query["host"], url.query["port"], url.database) == (hosts, ports, "db")


def test_a_comma_in_the_password_is_no_list_of_hosts():
    url = postgres_url.parse("postgresql://u:p,q/r@a/db").url
    assert (url.password, url.host) == ("p,q/r", "a")


def test_on_macos_kerberos_is_off_unless_the_url_asks_for_it(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert postgres_url.parse("postgresql://a/db").url.query["gssencmode"] == "disable"
    assert postgres_url.parse("postgresql://a/db?gssencmode=require").url.query["gssencmode"] == "require"
