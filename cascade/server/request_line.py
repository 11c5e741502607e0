"""The limit on a request's first line, which holds the path and the query."""

import json
import socket

from gunicorn import util
from gunicorn.http import message
from gunicorn.http.errors import LimitRequestHeaders, LimitRequestLine

MAX_BYTES = 2**20  # room for the longest filter and boost, beside a full `exclude` of UUIDs
_MOST_DISCARDED_BYTES = 128 * 2**20


def lift_gunicorns_cap() -> None:
    """Let gunicorn accept `MAX_BYTES` as its setting `limit_request_line`.

    It lowers any setting to 8,190 bytes, which is too short for a filter. The setting 0 is no way out, since its Python
    parser then reads without end.
    """
    message.MAX_REQUEST_LINE = MAX_BYTES


def is_too_long(error: BaseException) -> bool:
    """Return whether this error of a parser means that the request line is over the limit."""
    # The parser in C measures only a finished line. A far longer one first fills the buffer for line and headers.
    filled_the_buffer = isinstance(error, LimitRequestHeaders) and str(error) == "max buffer headers"
    return filled_the_buffer or isinstance(error, LimitRequestLine)


def refuse(client: socket.socket) -> None:
    """Answer a line that is too long with 414, in the API's shape for errors. No view sees such a request."""
    cause = f"the request line is over the limit of {MAX_BYTES:,} bytes; send long options in a body"
    body = json.dumps({"error": {"status": 414, "field": "query", "message": cause}})
    head = [
        "HTTP/1.1 414 URI Too Long",
        "Connection: close",
        "Content-Type: application/json",
        f"Content-Length: {len(body)}",
    ]
    client.sendall("\r\n".join([*head, "", body]).encode())
    # Many clients read no reply until they have sent everything, and would see only a broken connection. This discards
    # the rest for two seconds at most. It closes a duplicate, because gunicorn closes the socket itself.
    util.close_graceful(client.dup(), max_drain=_MOST_DISCARDED_BYTES)
