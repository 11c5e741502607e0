"""Settings, from CASCADE_* variables. docs/operations.md describes each one."""

from dataclasses import dataclass, field
from pathlib import Path

import environs
import platformdirs
from environs import validate

from cascade_errors import InvalidError


@dataclass(frozen=True)
class Settings:
    """One process's settings. The variable of a field is its name in capitals, after `CASCADE_`."""

    home: Path
    database_url: str | None = field(default=None, repr=False)
    admin_key: str | None = field(default=None, repr=False)
    auto_retrain: bool = True
    retrain_share: float = 0.05
    retrain_hours: float = 24
    retrain_pause_seconds: float = 60
    keep_versions: int = 5
    keep_days: float = 30
    keep_result_rows: int = 5_000_000
    monitor_rate: float = 2
    monitor_days: int = 14
    job_timeout_seconds: float = 60
    scheduler: str | None = None
    log_level: str = "info"
    schema: str | None = None
    database_connections: int | None = None

    @classmethod
    def from_environment(cls) -> "Settings":
        """Read the settings, or raise an `InvalidError` that names the variable at fault."""
        env = environs.Env(prefix="CASCADE_")
        positive = validate.Range(min=0, min_inclusive=False)
        not_negative = validate.Range(min=0)
        try:
            home = env.str("HOME", "") or platformdirs.user_data_dir("cascade")
            return cls(
                home=Path(home).expanduser().absolute(),
                database_url=env.str("DATABASE_URL", "") or None,
                admin_key=env.str("ADMIN_KEY", "").strip() or None,
                auto_retrain=env.bool("AUTO_RETRAIN", cls.auto_retrain),
                retrain_share=env.float("RETRAIN_SHARE", cls.retrain_share, validate=positive),
                retrain_hours=env.float("RETRAIN_HOURS", cls.retrain_hours, validate=positive),
                retrain_pause_seconds=env.float(
                    "RETRAIN_PAUSE_SECONDS", cls.retrain_pause_seconds, validate=not_negative
                ),
                keep_versions=env.int("KEEP_VERSIONS", cls.keep_versions, validate=positive),
                keep_days=env.float("KEEP_DAYS", cls.keep_days, validate=positive),
                keep_result_rows=env.int("KEEP_RESULT_ROWS", cls.keep_result_rows, validate=not_negative),
                monitor_rate=env.float("MONITOR_RATE", cls.monitor_rate, validate=not_negative),
                monitor_days=env.int("MONITOR_DAYS", cls.monitor_days, validate=validate.Range(2, 3660)),
                job_timeout_seconds=env.float("JOB_TIMEOUT_SECONDS", cls.job_timeout_seconds, validate=positive),
                scheduler=env.str("SCHEDULER", "") or None,
                log_level=env.str("LOG_LEVEL", cls.log_level, validate=validate.OneOf(["info", "warning", "error"])),
                schema=_read_schema(env),
                database_connections=_read_connections(env),
            )
        except environs.EnvError as error:
            raise InvalidError(str(error)) from None


def _read_schema(env: environs.Env) -> str | None:
    schema = env.str("SCHEMA", "")
    if not schema:
        return None
    if not env.str("DATABASE_URL", ""):
        raise InvalidError("needs CASCADE_DATABASE_URL; on SQLite, use another CASCADE_HOME", "CASCADE_SCHEMA")
    # PostgreSQL would cut a longer name short, and takes "$user" for the role's name.
    if len(schema.encode()) > 63 or schema.startswith("pg_") or schema == "$user":
        raise InvalidError("must have at most 63 bytes, and neither start with pg_ nor be $user", "CASCADE_SCHEMA")
    return schema


def _read_connections(env: environs.Env) -> int | None:
    if not env.str("DATABASE_CONNECTIONS", ""):
        return None
    return env.int("DATABASE_CONNECTIONS", validate=validate.Range(min=2))
