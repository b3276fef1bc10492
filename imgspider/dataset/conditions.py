"""Which rows a command takes: those that meet `--where`, each with the row of the list that speaks for it."""

from dataclasses import dataclass

import duckdb

from imgspider.dataset.annotations.columns import Columns
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.inputs import KEPT_AND_COPIES, Inputs, member
from imgspider.dataset.selection import find_kept
from imgspider.dataset.texts import describe_kept
from imgspider.reasons import SetupError

_LICENCE = ("license", "license_id", "license_source")


@dataclass(frozen=True, slots=True)
class PictureRows:
    """What a condition and an export see of a picture."""

    inputs: Inputs
    caption_column: str | None
    columns: Columns

    def completed(self, described: str) -> str:
        """With the text of the row that it stands for, and with its annotations."""
        if self.caption_column:
            # A row's caption is of the picture that its own link gave, and not of those on a page that it led to.
            given = member(self.inputs.names[self.caption_column])
            first = f"if(json_type({given}) = 'ARRAY', {given} ->> '$[0]', {given} ->> '$')"
            own = f"CASE WHEN source = 'link' THEN nullif({first}, '') END"
            described = f"SELECT * REPLACE (coalesce({own}, text) AS text) FROM ({described})"
        return self.columns.joined_to(described)


def choose(catalog: Catalog, table: str, input_sql: str, condition: str | None) -> None:
    """Adds the table `chosen`: the places of the rows that meet a user's condition."""
    _create(catalog, f"SELECT * REPLACE ({input_sql} AS input) FROM {table}", condition, "place", "chosen")


def choose_kept(catalog: Catalog, condition: str | None) -> None:
    """Adds the view `kept` and the table `chosen`."""
    find_kept(catalog)
    if not condition:
        catalog.all("CREATE TABLE chosen AS SELECT place FROM kept")
        return
    inputs = Inputs(catalog, KEPT_AND_COPIES)
    describe_kept(catalog, inputs, caption_column := inputs.caption_column())
    choose_pictures(catalog, PictureRows(inputs, caption_column, Columns(catalog)), condition)


def leave_out(catalog: Catalog, places: str, why: str) -> None:
    """Of the chosen ones, with a reason for the card."""
    catalog.all(f"INSERT INTO left_out SELECT place, ? FROM chosen WHERE place IN ({places})", why)
    catalog.all("DELETE FROM chosen WHERE place IN (SELECT place FROM left_out)")


def choose_pictures(catalog: Catalog, pictures: PictureRows, condition: str | None) -> None:
    """A picture is chosen if any row that asked for it meets the condition, and is then exported as that row's."""
    # A row that links to the picture itself says more of it than a page that happened to be crawled first.
    catalog.all(
        "CREATE TABLE speakers AS SELECT k.place, min(c.place) AS other FROM copies JOIN images c USING (id) "
        "JOIN kept k ON k.id = kept_id WHERE c.source = 'link' AND json_type(c.input) = 'OBJECT' "
        "AND (k.source <> 'link' OR json_type(k.input) IS DISTINCT FROM 'OBJECT') GROUP BY 1"
    )
    _swap_rows(catalog, "speakers")
    catalog.all("CREATE TABLE left_out (place BIGINT, why VARCHAR)")
    condition = condition and pictures.columns.checked(condition)
    input_sql = pictures.inputs.as_sql(condition or "")
    choose(catalog, f"({pictures.completed('FROM described')})" if condition else "kept", input_sql, condition)
    if not condition:
        return
    replaced = ", ".join(f"{value} AS {name}" for name, value in _from_row("c", "k").items())
    rows = (
        f"SELECT k.* REPLACE ({replaced}), c.place AS other FROM copies JOIN images c USING (id) JOIN described k "
        "ON k.id = kept_id WHERE json_type(c.input) = 'OBJECT' AND k.place NOT IN (SELECT place FROM chosen)"
    )
    _create(
        catalog,
        f"SELECT * REPLACE ({input_sql} AS input) FROM ({pictures.completed(rows)})",
        condition,
        "place, other",
        "matches",
    )
    catalog.all("CREATE TABLE swaps AS SELECT place, min(other) AS other FROM matches GROUP BY place")
    catalog.all("INSERT INTO chosen SELECT place FROM swaps")
    _swap_rows(catalog, "swaps")


def _from_row(row: str, own: str) -> dict[str, str]:
    """A licence that a row gave goes with that row; any other stays with its picture."""
    licence = "CASE WHEN {0}.license_source = 'input' THEN {0}.{2} WHEN {1}.license_source <> 'input' "
    licence += "OR {1}.license_source IS NULL THEN {1}.{2} END"
    return {name: f"{row}.{name}" for name in ("input", "source")} | {
        name: licence.format(row, own, name) for name in _LICENCE
    }


def _swap_rows(catalog: Catalog, pairs: str) -> None:
    values = _from_row("theirs", "own")
    catalog.all(
        f"UPDATE all_images SET {', '.join(f'{name} = new.{name}' for name in values)} FROM (SELECT place, "
        f"{', '.join(f'{value} AS {name}' for name, value in values.items())} FROM (FROM {pairs} UNION ALL "
        f"SELECT other, place FROM {pairs}) JOIN all_images own ON own.rowid = place JOIN all_images theirs "
        "ON theirs.rowid = other) AS new WHERE all_images.rowid = new.place"
    )


def _create(catalog: Catalog, query: str, condition: str | None, columns: str, table: str) -> None:
    try:
        rows = catalog.database.sql(query)
        (rows.filter(condition) if condition else rows).select(columns).create(table)
    except duckdb.Error as error:
        subject = f"--where {condition!r}" if condition else "The list's columns cannot be read"
        raise SetupError(f"{subject}: {' '.join(str(error).split('LINE ')[0].split())}") from None
