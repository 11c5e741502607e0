"""Tell a failure of the database from a fault of a statement, and name its cause in a line."""

import sqlite3

import psycopg2.errors
import sqlalchemy as sa

from cascade_errors import CascadeError, InvalidError, UnavailableError

WRITE_PATIENCE = 30  # the seconds that a write on SQLite waits for other writes
BUSY = f"the store was busy with other writes for {WRITE_PATIENCE} seconds"
READ_ONLY = "the database is read-only"

# After one of these, another connection may fare better.
OUTAGES = (sqlite3.OperationalError, sqlite3.InterfaceError, psycopg2.OperationalError, psycopg2.InterfaceError)


def explain(error: BaseException) -> CascadeError | None:
    """Return the error that tells a user about this failure, or None if it is not the database's."""
    cause = error.orig if isinstance(error, sa.exc.DBAPIError) else error
    reason, _, _ = str(cause).strip().partition("\n")
    is_damaged_file = type(cause) is sqlite3.DatabaseError  # its subclasses are faults of a statement
    if isinstance(cause, sa.exc.TimeoutError):
        return UnavailableError("the database is unavailable: all connections to it are busy")
    if isinstance(cause, psycopg2.errors.ReadOnlySqlTransaction):
        return UnavailableError(READ_ONLY)
    if isinstance(cause, psycopg2.errors.InsufficientPrivilege):
        return UnavailableError(f"the database role lacks {_missing_grant(reason)}: {reason}")
    if isinstance(cause, psycopg2.errors.InvalidSchemaName):
        return UnavailableError(f"the database role lacks a schema with the USAGE and CREATE grants: {reason}")
    if isinstance(cause, psycopg2.errors.UntranslatableCharacter):
        return InvalidError(f"the database's encoding cannot hold this text: {reason}")
    if not (isinstance(cause, OUTAGES) or is_damaged_file):
        return None
    if reason == "database or disk is full" or isinstance(cause, psycopg2.errors.DiskFull):
        return UnavailableError("the database's disk is full")
    if reason == "database is locked":
        return UnavailableError(BUSY)
    return UnavailableError(f"the database is unavailable: {reason}")


def _missing_grant(reason: str) -> str:
    if "temporary tables" in reason:
        return "the TEMP grant, which imports need"
    if "for schema" in reason or "for database" in reason:
        return "the CREATE grant"
    return "a grant"
