"""Keep PostgreSQL's default grants off Cascade's tables.

Hosts such as Supabase grant every new table to an anonymous role, which could then read ratings and add keys.
"""

import logging
from collections.abc import Collection, Sequence

import sqlalchemy as sa

from storage.db.database import Row
from storage.schema import tables

log = logging.getLogger(__name__)

# The named tables that exist, and their sequences.
_RELATIONS = sa.text("""
    WITH named AS (SELECT to_regclass(name) AS oid FROM unnest(:names) AS name)
    SELECT oid, oid::regclass::text AS name, relkind = 'S' AS is_sequence
    FROM pg_class
    WHERE oid IN (SELECT oid FROM named)
       OR relkind = 'S' AND oid IN (
           SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND refobjid IN (SELECT oid FROM named))
""")

# Each role but the owner that holds a grant on the relation. A role's grants count as inherited if the owner's default
# grants explain them all. The role 0 is PUBLIC.
_GRANTEES = sa.text("""
    SELECT CASE held.grantee WHEN 0 THEN 'PUBLIC' ELSE held.grantee::regrole::text END AS role,
           bool_or(held.privilege_type = 'UPDATE') AS may_update,
           held.grantee = 0 OR bool_and(EXISTS (
               SELECT FROM pg_default_acl, aclexplode(defaclacl) AS preset
               WHERE defaclrole = relowner AND defaclnamespace IN (0, relnamespace) AND defaclobjtype = relkind
                 AND preset.grantee = held.grantee AND preset.privilege_type = held.privilege_type
           )) AS is_inherited,
           EXISTS (
               SELECT FROM pg_stat_activity
               WHERE usesysid = held.grantee AND datname = current_database() AND application_name = 'cascade'
           ) AS runs_cascade
    FROM pg_class, aclexplode(relacl) AS held
    WHERE pg_class.oid = :oid AND held.grantee <> relowner
    GROUP BY held.grantee
""")


def relations(connection: sa.Connection, version_table: str) -> Sequence[Row]:
    """Return the `oid`, quoted `name` and `is_sequence` of each of Cascade's tables and sequences that exists."""
    return connection.execute(_RELATIONS, {"names": [version_table, *tables.metadata.tables]}).all()


def revoke_inherited(connection: sa.Connection, existing: Collection[Row]) -> None:
    """Revoke what the relations got from default grants, except from a role that Cascade is connected as."""
    revoked = set()
    for relation in existing:
        for grantee in _grantees(connection, relation):
            if grantee.is_inherited and not grantee.runs_cascade:
                _run(connection, f"REVOKE ALL ON {relation.name} FROM {grantee.role} CASCADE")
                revoked.add(grantee.role)
    if revoked:
        log.warning("Revoked the default grants on Cascade's tables from %s.", ", ".join(sorted(revoked)))


def runtime_roles(connection: sa.Connection, existing: Collection[Row]) -> list[str]:
    """Return the roles besides the owner that were given the right to run Cascade: they may update its state."""
    for relation in existing:
        if relation.name == tables.state.name:
            grantees = _grantees(connection, relation)
            return [grantee.role for grantee in grantees if grantee.may_update and grantee.role != "PUBLIC"]
    return []


def restrict(connection: sa.Connection, created: Collection[Row], roles: Collection[str]) -> None:
    """Leave new relations to their owner and to these roles."""
    for relation in created:
        for grantee in _grantees(connection, relation):
            _run(connection, f"REVOKE ALL ON {relation.name} FROM {grantee.role}")
        privileges = "USAGE, SELECT, UPDATE" if relation.is_sequence else "SELECT, INSERT, UPDATE, DELETE"
        for role in roles:
            _run(connection, f"GRANT {privileges} ON {relation.name} TO {role}")


def _grantees(connection: sa.Connection, relation: Row) -> Sequence[Row]:
    return connection.execute(_GRANTEES, {"oid": relation.oid}).all()


def _run(connection: sa.Connection, command: str) -> None:
    connection.exec_driver_sql(command, execution_options={"no_parameters": True})  # a role's name may hold a %
