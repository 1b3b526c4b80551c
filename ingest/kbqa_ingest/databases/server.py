"""Databases behind a URL, through SQLAlchemy. Everything is read in one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from warnings import catch_warnings

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import ReflectedColumn, ReflectedForeignKeyConstraint

from kbqa.errors import InputError, KbqaError, MissingExtraError
from kbqa.messages import flag
from kbqa_ingest.databases.dialects import Dialect, dialect_of
from kbqa_ingest.databases.tables import FETCH_ROWS, Block, DatabaseTable, database_sheets
from kbqa_ingest.databases.urls import DatabaseUrl
from kbqa_ingest.reading import Reading
from kbqa_ingest.tabular.cells import Declared, ForeignKey, Sheet


def read_server(url: DatabaseUrl, reading: Reading) -> Iterator[Sheet]:
    reading.report.format = "database"
    with _explained(url, "the database", "Check the URL, and that the server is running."):
        dialect = dialect_of(url.scheme)
        with _engine(url, dialect).connect() as connection:
            yield from _Database(connection, dialect, url).sheets(reading)


@contextmanager
def _explained(url: DatabaseUrl, what: str, mend: str) -> Iterator[None]:
    """The cause is dropped from the traceback, since a driver may quote the password."""
    try:
        yield
    except KbqaError:
        raise
    except Exception as error:  # SQLAlchemy wraps only some of what a driver raises
        cause = url.scrub(str(getattr(error, "orig", None) or error)).strip().partition("\n")[0]
        raise InputError(f"{url.name}: {what} cannot be read ({cause}). {mend}") from None


def _engine(url: DatabaseUrl, dialect: Dialect) -> sa.Engine:
    try:
        return sa.create_engine(dialect.complete(sa.make_url(url.text)), poolclass=sa.NullPool)
    except sa.exc.NoSuchModuleError:
        raise InputError(
            f"{url.scheme}:// is no known kind of database. Mend it, or install its SQLAlchemy dialect."
        ) from None
    except ImportError as error:
        if error.name == "psycopg":
            raise MissingExtraError("Loading from PostgreSQL", "sql") from None
        raise InputError(
            f"{url.scheme}:// needs the driver {error.name}. Install it, or name one that is installed, "
            "as in mysql+pymysql://."
        ) from None


class _Database:
    def __init__(self, connection: sa.Connection, dialect: Dialect, url: DatabaseUrl) -> None:
        self._connection = connection
        self._dialect = dialect
        self._url = url
        dialect.begin(connection)
        self._inspector = sa.inspect(connection)
        self._partitions = dialect.partitions(connection)

    def sheets(self, reading: Reading) -> Iterator[Sheet]:
        schemas = self._dialect.schemas(self._inspector)
        with catch_warnings(action="ignore", category=sa.exc.SAWarning):  # about types that it does not know
            tables = [table for schema in schemas for table in self._tables(schema)]
        views = [
            self._name(schema, view)
            for schema in schemas
            for view in self._dialect.views(self._inspector, schema)
        ]
        self._dialect.prepare_for_rows(self._connection, reading.notice)
        return database_sheets(tables, views, reading)

    def _name(self, schema: str | None, table: str) -> str:
        return table if schema in (None, self._inspector.default_schema_name) else f"{schema}.{table}"

    def _tables(self, schema: str | None) -> Iterator[DatabaseTable]:
        columns = self._inspector.get_multi_columns(schema)
        keys = self._inspector.get_multi_pk_constraint(schema)
        links = self._inspector.get_multi_foreign_keys(schema)
        for name in sorted(self._inspector.get_table_names(schema)):
            place = (schema, name)
            if place not in self._partitions and columns[place]:
                declared = Declared(
                    tuple(column["name"] for column in columns[place]),
                    tuple(keys[place]["constrained_columns"]),
                    tuple(map(self._foreign_key, links[place])),
                )
                blocks = partial(self._blocks, schema, name, columns[place])
                yield DatabaseTable(self._name(*place), declared, blocks)

    def _foreign_key(self, link: ReflectedForeignKeyConstraint) -> ForeignKey:
        place = (link["referred_schema"], link["referred_table"])
        table = self._name(*self._partitions.get(place, place))
        return ForeignKey(tuple(link["constrained_columns"]), table, tuple(link["referred_columns"]))

    def _blocks(self, schema: str | None, name: str, columns: list[ReflectedColumn]) -> Iterator[Block]:
        what = f'the table "{self._name(schema, name)}"'
        with _explained(self._url, what, "Mend that, or choose other tables with " + flag("sheet") + "."):
            table = sa.table(_quoted(name), schema=schema and _quoted(schema))
            cells = [self._dialect.cell(sa.column(_quoted(each["name"])), each["type"]) for each in columns]
            query = self._dialect.own_rows(sa.select(*cells).select_from(table), table, self._partitions)
            with self._connection.execute(query.execution_options(yield_per=FETCH_ROWS)) as result:
                yield from result.partitions()


def _quoted(name: str) -> Any:
    return sa.quoted_name(name, quote=True)
