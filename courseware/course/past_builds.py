"""What must be read from the gradebook before any source: its format, and past builds."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from nbgrader import api
from sqlalchemy import Connection, NullPool, column, create_engine, inspect, select, table
from sqlalchemy.exc import SQLAlchemyError

from courseware.errors import CourseError, MachineFault
from courseware.model.coursework import Json, Way
from courseware.model.stored import ARCHIVING, FORMAT, HISTORY, NUMBER, UNRENEWED, Key, Value
from courseware.model.survey import Survey

RECORDS = table("courseware_record", column("key"), column("value"))
LOCK_SECONDS = 60  # formgrader holds the lock for moments; anything longer is a fault


@dataclass(frozen=True)
class PastBuilds:
    way: Way | None = None
    autotests: dict[str, list[str]] = field(default_factory=dict)  # cells, by what made them
    generated: bool = False  # by us or by nbgrader
    failing_tests: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)  # files that only hidden tests read
    survey: Survey | None = None


def key(name: str) -> Key[Json]:
    return HISTORY.of(name)


def read(db_url: str, name: str) -> PastBuilds:
    with _connect(db_url) as connection:
        if not connection:
            return PastBuilds()
        if fields := _get(connection, key(name)):
            fields["way"] = Way(fields["way"])
            return PastBuilds(**fields)
        notebooks = select(api.Notebook.id).join(api.Assignment).where(api.Assignment.name == name)
        return PastBuilds(generated=bool(connection.scalar(notebooks)))


def unfinished_archive(db_url: str) -> str | None:
    """The label of an archive that was stopped after the gradebook had been emptied."""
    with _connect(db_url) as connection:
        note = _get(connection, ARCHIVING) if connection else None
    return note["label"] if note else None


def needs_migration(db_url: str) -> bool:
    with _connect(db_url) as connection:
        if connection:
            _require_todays_nbgrader(connection)
        if not (connection and inspect(connection).has_table(RECORDS.name)):
            return False
        if not (stored := _get(connection, FORMAT)):
            return bool(connection.scalar(select(RECORDS.c.key).limit(1)))
        if stored["number"] > NUMBER:
            raise CourseError(
                f"{connection.engine.url.database} is in format {stored['number']}, and this "
                f"courseware reads only up to format {NUMBER}. Install the newer courseware that "
                "wrote it. Nothing has been changed."
            )
        return stored["number"] < NUMBER or bool(_get(connection, UNRENEWED))


def _require_todays_nbgrader(connection: Connection) -> None:
    stored = {table: found for (_, table), found in inspect(connection).get_multi_columns().items()}
    for name, wanted in api.Base.metadata.tables.items():
        if not set(wanted.columns.keys()) <= {found["name"] for found in stored.get(name, [])}:
            raise CourseError(
                "The gradebook was made by an older nbgrader. Run `nbgrader db upgrade` in the "
                "course's folder, which keeps a copy of it, and then try again."
            )


@contextmanager
def _connect(db_url: str) -> Iterator[Connection | None]:
    """Connect to the gradebook, or yield None if there is none yet. This makes none."""
    try:
        engine = create_engine(db_url, poolclass=NullPool)
        if engine.name == "sqlite":
            if not Path(engine.url.database or "").is_file():
                yield None
                return
            waiting = {"timeout": LOCK_SECONDS}
            engine = create_engine(db_url, poolclass=NullPool, connect_args=waiting)
        with engine.connect() as connection:
            yield connection if inspect(connection).has_table("notebook") else None
    except SQLAlchemyError as error:
        cause = str(getattr(error, "orig", error)).split("\n")[0]
        raise MachineFault(f"The gradebook cannot be used: {cause}.") from None


def _get(connection: Connection, record: Key[Value]) -> Value | None:
    if not inspect(connection).has_table(RECORDS.name):
        return None
    text = connection.scalar(select(RECORDS.c.value).where(RECORDS.c.key == record))
    return json.loads(text) if text else None
