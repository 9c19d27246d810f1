"""What earlier builds settled about a coursework. It is kept in the gradebook, and read here."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from nbgrader import api
from sqlalchemy import Connection, NullPool, column, create_engine, inspect, select, table
from sqlalchemy.exc import SQLAlchemyError

from courseware.errors import MachineFault
from courseware.model.coursework import Json, Way
from courseware.model.stored import BUILT, HISTORY, Key

RECORDS = table("courseware_record", column("key"), column("value"))
LOCK_SECONDS = 60  # formgrader holds the lock for moments; anything longer is a fault


@dataclass(frozen=True)
class PastBuilds:
    way: Way | None = None
    from_release_1: bool = False  # built by version 1, so newer refusals are only warnings
    autotests: dict[str, list[str]] = field(default_factory=dict)  # cells, by what made them
    generated: bool = False  # by us or by nbgrader
    failing_tests: list[str] = field(default_factory=list)
    # What stands for the digest of the files beside the notebooks. None before version 3.
    files: dict[str, str] | None = None
    withheld: list[str] = field(default_factory=list)  # files that only hidden tests read
    digest: str = ""  # of the coursework, as it was last built


def key(name: str) -> Key[Json]:
    return HISTORY.of(name)


def read(db_url: str, name: str) -> PastBuilds:
    try:
        engine = create_engine(db_url, poolclass=NullPool)
        if engine.name == "sqlite":
            if not Path(engine.url.database or "").is_file():
                return PastBuilds()
            engine = create_engine(
                db_url, poolclass=NullPool, connect_args={"timeout": LOCK_SECONDS}
            )
        with engine.connect() as connection:
            past = _read(connection, name)
            built = past.way and _value(connection, BUILT.of(name))
            return replace(past, digest=json.loads(built)["digest"] if built else "")
    except SQLAlchemyError as error:
        cause = str(getattr(error, "orig", error)).split("\n")[0]
        raise MachineFault(f"The gradebook cannot be used: {cause}.") from None


def _value(connection: Connection, record: str) -> str | None:
    return connection.scalar(select(RECORDS.c.value).where(RECORDS.c.key == record))


def _read(connection: Connection, name: str) -> PastBuilds:
    tables = inspect(connection).get_table_names()
    if RECORDS.name in tables and (stored := _value(connection, key(name))):
        fields = json.loads(stored)
        return PastBuilds(**fields | {"way": Way(fields["way"])})
    if "notebook" not in tables:
        return PastBuilds()
    notebooks = select(api.Notebook.id).join(api.Assignment).where(api.Assignment.name == name)
    if RECORDS.name in tables:
        # Version 1 also examined what only nbgrader had generated. Its records have no version.
        submitted = api.SubmittedNotebook
        keys = select("marked/" + submitted.id).where(submitted.notebook_id.in_(notebooks))
        marked = connection.scalar(select(RECORDS.c.value).where(RECORDS.c.key.in_(keys)).limit(1))
        if _value(connection, f"built/{name}") or (marked and "version" not in json.loads(marked)):
            return PastBuilds(Way.EXAMINED, from_release_1=True, generated=True)
    return PastBuilds(generated=bool(connection.scalar(notebooks)))
