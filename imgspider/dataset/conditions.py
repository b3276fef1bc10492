"""Which images a command takes: those that meet `--where`, each with the row of the list that speaks for it."""

import duckdb

from imgspider.dataset.annotations.columns import COLUMNS, Columns
from imgspider.dataset.export.samples import NUMBER_COLUMNS, TEXT_COLUMNS
from imgspider.dataset.inputs import KEPT_AND_COPIES, Inputs, member
from imgspider.dataset.joined import JoinedColumns
from imgspider.dataset.texts import describe_kept
from imgspider.reasons import SetupError
from imgspider.resolver.catalog import Catalog, columns_of
from imgspider.storage.locations import Location

# What a user's own column cannot be called.
RESERVED_NAMES = frozenset(
    {*columns_of("image"), *COLUMNS, *TEXT_COLUMNS, *NUMBER_COLUMNS, "texts", "pages", "image", "split", "file_name"}
    | {"place", "output", "other", "model", "written", "first_group", "scores", "rowid", "subject", "is_primary"}
    | {"picture", "run", "identity", "preference"}
)
# A licence that a row gave goes with that row, and any other stays with its picture.
_LICENCE = ", ".join(
    f"if(c.license_source = 'input', c.{name}, if(k.license_source = 'input', l.{name}, k.{name})) AS {name}"
    for name in ("license", "license_id", "license_source")
)
# Each kept image once for every row that asked for it. One that links to it says more of it than one that led to it.
_ASKED = f"""
    SELECT k.* REPLACE (c.input AS input, c.source AS source, {_LICENCE}), row_number() OVER (
        PARTITION BY k.id ORDER BY c.source <> 'link' OR row_key(c.input) = '', c.id <> k.id, c.id
    ) AS preference FROM described k JOIN records_of c ON c.kept_id = k.id LEFT JOIN licences l ON l.subject = k.subject
    WHERE c.id = k.id OR row_key(c.input) <> ''"""


class DescribedImages:
    """What a condition and an export see of the kept images. Adds the table `described`."""

    def __init__(self, catalog: Catalog, caption_column: str | None = None, join: Location | None = None) -> None:
        self._catalog, self.inputs, self.columns = catalog, Inputs(catalog, KEPT_AND_COPIES), Columns(catalog)
        self._joined = JoinedColumns(catalog, join, {*RESERVED_NAMES, *self.columns.names}) if join else None
        self._joined_caption = self._joined.caption_column(caption_column) if self._joined else None
        self._caption_column = self.inputs.caption_column(None if self._joined_caption else caption_column)
        # The columns that not every export has.
        self.more_columns = (*self.columns.names, *(self._joined.names if self._joined else ()))
        given = self._joined_caption and f'SELECT kept_id AS id, "{self._joined_caption}"::VARCHAR AS text FROM joined'
        describe_kept(catalog, self.inputs, self._caption_column, given=given, has_scores=bool(self.columns.model))

    def completed(self, described: str) -> str:
        """With the text of the row that it stands for, the user's own columns, and its annotations."""
        if self._caption_column:
            # A row's caption is of the picture that its own link gave, and not of those on a page that it led to.
            given = member(self.inputs.names[self._caption_column])
            first = f"if(json_type({given}) = 'ARRAY', {given} ->> '$[0]', {given} ->> '$')"
            own = f"CASE WHEN source = 'link' THEN nullif({first}, '') END"
            described = f"SELECT * REPLACE (coalesce({own}, text) AS text) FROM ({described})"
        if self._joined:
            described = self._joined.added_to(described, self._joined_caption)
        return self.columns.joined_to(described)

    def choose(self, condition: str | None) -> None:
        """Adds `chosen`: each image for which any row meets the condition, as the first such row's."""
        catalog, condition = self._catalog, condition and self.columns.checked(condition)
        catalog.all(f"CREATE VIEW asked AS {self.completed(_ASKED)}")
        select(catalog, "asked", self.inputs, condition, "place, preference")
        if condition and (used := self.columns.used_in(condition)):
            # A picture that is not annotated matters only if the rest of the condition does not rule it out.
            select(catalog, "asked", self.inputs, f"({condition}\n) IS NOT FALSE", "sha256, text", "undecided")
            self.columns.require(f"The column {used[0]}", "undecided", of_texts="text_score" in used)
        catalog.define(
            meeting="FROM asked SEMI JOIN (SELECT place, min(preference) AS preference FROM selected GROUP BY place) "
            "USING (place, preference)",
            left_out="SELECT 0::BIGINT AS place, '' AS why LIMIT 0",
        )
        catalog.all("CREATE VIEW chosen AS FROM meeting ANTI JOIN left_out USING (place)")


def select(
    catalog: Catalog, table: str, inputs: Inputs, condition: str | None, key: str = "place", into: str = "selected"
) -> None:
    """Adds a table with the keys of the rows that meet a user's condition."""
    try:
        rows = catalog.database.sql(f"SELECT * REPLACE ({inputs.as_sql(condition or '')} AS input) FROM {table}")
        (rows.filter(condition) if condition else rows).select(key).create(into)
    except (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError) as error:
        subject = f"--where {condition!r}" if condition else "The list's columns cannot be read"
        raise SetupError(f"{subject}: {' '.join(str(error).split('LINE ')[0].split())}") from None


def choose_kept(catalog: Catalog, condition: str | None) -> None:
    """Adds `chosen`, for a command that needs no texts unless its condition does."""
    if condition:
        DescribedImages(catalog).choose(condition)
    else:
        catalog.all("CREATE VIEW chosen AS FROM kept")


def leave_out(catalog: Catalog, places: str, why: str) -> None:
    """Take chosen images out again, with a reason for the card."""
    catalog.all(f"INSERT INTO left_out SELECT place, ? FROM chosen WHERE place IN ({places})", why)
