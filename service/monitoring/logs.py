"""Logs of the long-running processes: one JSON object a line, on standard error."""

import logging

import orjson

from storage.values import timestamps


class JsonFormatter(logging.Formatter):
    """Formats a record as one line of JSON."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": timestamps.to_iso(int(record.created * timestamps.SECOND)),
            "level": record.levelname.lower(),
            "process": record.process,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return orjson.dumps(entry).decode()


def start(level: str) -> None:
    """Set up this process's logging. `level` is for Cascade and gunicorn; other libraries log from warnings up."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], force=True)
    for name in ("service", "gunicorn.error"):
        logging.getLogger(name).setLevel(level.upper())
