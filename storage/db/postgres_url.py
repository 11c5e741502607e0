"""Read a PostgreSQL URL in the forms that hosts hand out."""

import re
import sys
from typing import NamedTuple

import psycopg2.extensions
import sqlalchemy as sa

from cascade_errors import InvalidError

_SETTING = "CASCADE_DATABASE_URL"
_SCHEMES = ("postgresql", "postgres", "postgresql+psycopg2")
_DEFAULTS = {
    "connect_timeout": "5",
    "application_name": "cascade",
    "client_encoding": "utf8",
    # A host that vanishes without closing its connections is noticed in half a minute, not in two hours.
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_FOR_OTHER_CLIENTS = ("pgbouncer", "connection_limit", "pool_timeout", "supa")  # libpq would refuse these options
_REPLICA_TARGETS = ("read-only", "standby", "prefer-standby")
_HOST_LIST = re.compile(r"[^/]+//(?:[^@]*@)?(?P<hosts>[^@/?]*,[^@/?]*)(?:[/?][^@]*)?")


class Address(NamedTuple):
    """Where a PostgreSQL database is, and what its URL says about it."""

    url: sa.URL
    is_pooled: bool  # False says nothing, as most poolers' URLs look like any other
    wants_replica: bool


def parse(text: str) -> Address:
    """Return the URL's address, with Cascade's defaults. Raises InvalidError for a malformed URL."""
    url = _parse_hosts(text)
    given = {name: value for name, value in url.query.items() if name not in _FOR_OTHER_CLIENTS}
    for name in given:
        _check_option(name)

    defaults = dict(_DEFAULTS)
    if sys.platform == "darwin":
        defaults["gssencmode"] = "disable"  # looking for Kerberos credentials crashes a forked process there
    hosts = ",".join(url.normalized_query.get("host", ()))
    if "," in hosts:
        defaults["target_session_attrs"] = "read-write"  # or libpq would settle for the first standby
    return Address(
        url.set(drivername="postgresql+psycopg2", query=defaults | given),
        is_pooled=url.query.get("pgbouncer") == "true",
        wants_replica=url.query.get("target_session_attrs") in _REPLICA_TARGETS,
    )


def _parse_hosts(text: str) -> sa.URL:
    """Return the URL, with a list such as `a:5432,b:5432` moved to the options, where SQLAlchemy expects it."""
    # The URL holds a password, so no message repeats it.
    invalid = InvalidError(
        "must look like postgresql://user:password@host:port/database, with any @ in the password written as %40",
        _SETTING,
    )
    host_list = _HOST_LIST.fullmatch(text)
    try:
        if host_list:
            url = sa.make_url(text[: host_list.start("hosts")] + text[host_list.end("hosts") :])
            servers = [sa.make_url(f"postgresql://{server}") for server in host_list["hosts"].split(",")]
            hosts = ",".join(server.host or "" for server in servers)
            ports = ",".join(str(server.port or "") for server in servers)
            url = url.update_query_dict({"host": hosts, "port": ports})
        else:
            url = sa.make_url(text)
        if url.drivername not in _SCHEMES or "@" in (url.host or ""):
            raise invalid
        url = url.set(drivername="postgresql+psycopg2")
        url.get_dialect()().create_connect_args(url)  # checks that the hosts and the ports pair up
    except (sa.exc.ArgumentError, ValueError):
        raise invalid from None
    return url


def _check_option(name: str) -> None:
    if name == "schema":
        raise InvalidError("PostgreSQL has no option 'schema'; remove it, and set CASCADE_SCHEMA", _SETTING)
    try:
        psycopg2.extensions.make_dsn(None, **{name: "1"})
    except (psycopg2.ProgrammingError, TypeError):
        raise InvalidError(f"PostgreSQL has no option {name!r}", _SETTING) from None
