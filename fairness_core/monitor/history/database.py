"""Connecting to SQLite or PostgreSQL, migrating it, and locks that end with the process that holds them."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import sqlalchemy as sa
from sqlalchemy.orm import Session

from fairness_core.errors import InputError
from fairness_core.monitor.config import Config

REVISION = "1"
VERSION_TABLE = "fairness_version"
_WAIT_SECONDS = 60


def engine_for(url: str, folder: Path, **options: Any) -> sa.Engine:
    """A SQLite file is relative to `folder`. No connection is kept, so none can go stale between runs."""
    try:
        address = sa.make_url(url.replace("postgres://", "postgresql://", 1))
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(
            "A database's URL cannot be read.", "Write it as postgresql://user@host/name."
        ) from None
    if address.drivername == "sqlite":
        address = address.set(database=str(folder / (address.database or "")))
        options["connect_args"] = {"timeout": _WAIT_SECONDS}
    if address.drivername in ("postgresql", "postgresql+psycopg"):
        address = address.set(drivername="postgresql+psycopg")
        options["connect_args"] = {"connect_timeout": address.query.get("connect_timeout", 10)}
    try:
        return sa.create_engine(address, poolclass=sa.NullPool, hide_parameters=True, **options)
    except (ImportError, sa.exc.NoSuchModuleError):
        is_postgres = address.get_backend_name() == "postgresql"
        remedy = (
            'In the checkout, run: pip install ".[postgres]"'
            if is_postgres
            else "Install its SQLAlchemy driver."
        )
        raise InputError(f"There is no driver for {address.drivername} databases.", remedy) from None


def complaint(error: sa.exc.SQLAlchemyError, config: Config) -> str:
    """The driver's first line. The others repeat the statement."""
    said = config.scrubbed(str(getattr(error, "orig", None) or error))
    return said.strip().partition("\n")[0].rstrip(".")


class Database:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.engine = engine_for(config.history_url or "sqlite:///history.sqlite", config.folder)
        self._file: Path | None = None
        if self.engine.name == "sqlite":
            self._file = Path(str(self.engine.url.database))
            self._prepare_sqlite(self._file)
        elif self.engine.name != "postgresql":
            raise InputError(f"History cannot be kept in {self.engine.name}.", "Use SQLite or PostgreSQL.")
        if self._revision() != REVISION:
            with self.lock("migration"):
                self._migrate()

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        with self._explaining(), Session(self.engine, expire_on_commit=False) as session, session.begin():
            yield session

    @contextmanager
    def lock(self, name: str, wait: bool = True) -> Iterator[bool]:
        """Yields whether it was taken. The system or the server frees it if this process is killed."""
        digest = hashlib.sha256(f"fairness {name}".encode()).digest()
        if self._file:
            lock = filelock.FileLock(self._file.with_name(f"{self._file.name}-locks") / digest[:8].hex())
            try:
                lock.acquire(timeout=-1 if wait else 0)
            except filelock.Timeout:
                yield False
                return
            try:
                yield True
            finally:
                lock.release()
            return
        take = sa.func.pg_advisory_lock if wait else sa.func.pg_try_advisory_lock
        key = sa.literal(int.from_bytes(digest[:8], signed=True), sa.BigInteger)
        # The lock is the connection's, and closing that frees it.
        with (
            self._explaining(),
            self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as held,
        ):
            taken = held.scalar(sa.select(take(key))) is not False
            yield taken
            if taken:
                held.scalar(sa.select(sa.func.pg_advisory_unlock(key)))

    def _prepare_sqlite(self, file: Path) -> None:
        try:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not file.exists():
                file.touch(mode=0o600)
        except OSError as error:
            raise InputError(
                f"History cannot be kept in {file}: {error.strerror}.", "Choose another place."
            ) from None

        @sa.event.listens_for(self.engine, "connect")
        def leave_transactions_to_us(connection: Any, _: object) -> None:
            connection.isolation_level = None
            connection.execute("PRAGMA foreign_keys = ON")

        # A transaction that reads and then writes would otherwise fail at once if another had written between.
        sa.event.listen(
            self.engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE")
        )

    def _revision(self) -> str | None:
        with self._explaining(), self.engine.begin() as connection:
            if not sa.inspect(connection).has_table(VERSION_TABLE):
                return None
            return connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))

    def _migrate(self) -> None:
        from alembic import command, config, util

        settings = config.Config()
        settings.set_main_option(
            "script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%")
        )
        with self._explaining(), self.engine.begin() as connection:
            settings.attributes.update(connection=connection, version_table=VERSION_TABLE)
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                text = "The monitors' history was written by a later version."
                raise InputError(text, "Upgrade Fairness Workbench to open it.") from None

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DBAPIError as error:
            text = f"The monitors' history cannot be used: {complaint(error, self.config)}."
            raise Unavailable(text, f"Check the database, and history in {self.config.file}.") from None


class Unavailable(InputError):
    """Nothing can be recorded, not even the failure. The work stays asked for, and is done later."""
