"""Alembic migrations. The views are not migrated: they are made anew after the tables."""

from pathlib import Path

from alembic.command import upgrade
from alembic.config import Config
from sqlalchemy import Connection

from ..views import create_views, drop_views


def alembic_config(connection: Connection, version_table: str) -> Config:
    config = Config(attributes={"connection": connection, "version_table": version_table})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def migrate(connection: Connection, version_table: str) -> None:
    """Runs in the caller's transaction, so a migration that fails changes nothing."""
    drop_views(connection)
    upgrade(alembic_config(connection, version_table), "head")
    create_views(connection)
    if connection.dialect.name == "sqlite" and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise RuntimeError("a migration left rows without their owners")
