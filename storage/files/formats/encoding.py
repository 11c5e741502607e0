"""Turn a file's text into UTF-8.

UTF-8 and UTF-16 show in the bytes. No other encoding does, and a wrong guess garbles ids, so none is guessed.
"""

import codecs
import json
import re

from cascade_errors import InvalidError

_LINE_END = re.compile(r"\r\n|\r|\n")
_SHOWN_CHARACTERS = 40  # on each side of the first bad byte


def to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """Return the text as UTF-8, and the name of the encoding that it had. Raise InvalidError if it does not fit."""
    encoding = encoding or json.detect_encoding(data)  # by the byte order mark, or the zero bytes of UTF-16
    try:
        text = data.decode(encoding)
    except LookupError:
        raise InvalidError(f"{encoding!r} is not a known encoding", "--encoding") from None
    except UnicodeDecodeError as error:
        line, excerpt = _locate(error, encoding)
        raise InvalidError(
            f"line {line} is not {encoding} text: {excerpt}\n"
            "Name the file's encoding with --encoding. A spreadsheet saved in a Western country usually needs "
            "--encoding cp1252. If only this line is damaged, mend it instead."
        ) from None
    if encoding != "utf-8":  # a large file is not worth another copy
        data = text.encode()
    return data.removeprefix(codecs.BOM_UTF8), encoding


def _locate(error: UnicodeDecodeError, encoding: str) -> tuple[int, str]:
    """Return the number of the line that could not be decoded, and its text around the bad bytes, fit to print."""
    before = error.object[: error.start].decode(encoding, errors="replace")
    line = len(_LINE_END.findall(before)) + 1
    after = error.object[error.start :][: 4 * _SHOWN_CHARACTERS].decode(encoding, errors="backslashreplace")
    start = _LINE_END.split(before[-_SHOWN_CHARACTERS:])[-1]
    end = _LINE_END.split(after[:_SHOWN_CHARACTERS])[0]
    excerpt = "".join(character if character.isprintable() else " " for character in start + end)
    return line, excerpt
