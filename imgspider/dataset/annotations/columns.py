"""Give a catalog's kept pictures the columns that `annotate` has stored."""

import re
import shlex
from collections.abc import Iterator

import duckdb

from imgspider.dataset.annotations.tables import Tables, manifest_in, merged_manifest
from imgspider.reasons import SetupError
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record
from imgspider.resolver.scratch import quoted

COLUMNS = ("sharpness", "text_score", "group")
_UNSCORED = """
    SELECT count(*) FROM {} WHERE text <> '' AND (sha256, md5(text)) NOT IN
    (SELECT (sha256, text_md5) FROM text_scores)"""


class Columns:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, manifest = catalog, merged_manifest(catalog.homes)
        self.model, self.classifiers = manifest.model, manifest.classifiers
        self.names: tuple[str, ...] = ()
        if not self.model:
            return
        self.names = (*COLUMNS, *(each for name in self.classifiers for each in (name, f"{name}_label")))
        Tables(catalog, catalog.homes)
        of_the_model = f"WHERE model = {quoted(self.model)}"
        scores = (f"LEFT JOIN ({_scores(name, each)}) USING (sha256)" for name, each in self.classifiers.items())
        for statement in (
            f"CREATE TABLE text_scores AS SELECT sha256, text_md5, text_score FROM known_texts {of_the_model}",
            f"CREATE TABLE annotated AS SELECT * EXCLUDE (model, written) FROM (FROM known_pictures {of_the_model}) "
            f"JOIN (SELECT * EXCLUDE (written) FROM known_groups) USING (sha256) {' '.join(scores)}",
        ):
            catalog.all(statement)

    def lacking_in(self, table: str) -> int:
        """How many of its pictures are not annotated."""
        wholly = "".join(f' AND "{name}_is_scored"' for name in self.classifiers)
        query = (
            f"SELECT count(DISTINCT sha256) FROM {table} ANTI JOIN (FROM annotated WHERE true{wholly}) USING (sha256)"
        )
        return int(self._catalog.one(query)) if self.model else 0

    def joined_to(self, query: str) -> str:
        """The query's rows, which have `sha256` and `text`, with the columns and with the model's `picture_kind`."""
        if not self.model:
            return query
        own = ", ".join(f'a."{name}"' for name in self.names if name != "text_score")
        return (
            f"SELECT q.* REPLACE (coalesce(a.picture_kind, q.picture_kind) AS picture_kind), t.text_score, {own} "
            f"FROM ({query}) q LEFT JOIN annotated a ON a.sha256 = q.sha256 "
            "LEFT JOIN text_scores t ON t.sha256 = q.sha256 AND t.text_md5 = md5(q.text)"
        )

    def used_in(self, condition: str) -> list[str]:
        return [name for _, name in _names_in(condition) if name in (*COLUMNS, *self.names)]

    def checked(self, condition: str) -> str:
        """With `group` in quotes, since it is a word of SQL. Raises SetupError for a column that is not made."""
        if not self.model and (used := self.used_in(condition)):
            raise SetupError(f"The column {used[0]} has not been made yet. Run: {self.command}")
        for start, _ in reversed([each for each in _names_in(condition) if each[1] == "group"]):
            condition = condition[:start] + re.sub(r"(?i)^group\b(?!\s+by\b)", '"group"', condition[start:])
        return condition

    def require(self, subject: str, table: str, *, of_texts: bool = False) -> None:
        """Raises SetupError unless that table's pictures are annotated."""
        if lacking := self.lacking_in(table):
            raise SetupError(f"{subject} needs {lacking} more pictures annotated. Run: {self.command}")
        if of_texts and (count := self._catalog.one(_UNSCORED.format(table))):
            raise SetupError(f"The column text_score lacks {count} of these pictures' texts. Run: {self.command}")

    def require_groups(self, subject: str) -> None:
        self.require(subject, "chosen")
        homes = {
            self._catalog.outputs[number].home for (number,) in self._catalog.all("SELECT DISTINCT output FROM kept")
        }
        if len({manifest and manifest.comparison for manifest in map(manifest_in, homes)}) > 1:
            raise SetupError(f"{subject} needs these outputs annotated together. Run: {self.command}")

    @property
    def command(self) -> str:
        return shlex.join(["imgspider", "annotate", *map(str, self._catalog.homes)])


def _scores(name: str, classifier: Record) -> str:
    """A struct with a member for each label, and the label with the highest score."""
    members: dict[str, str] = {}
    for number, label in enumerate(classifier["labels"], 1):
        label = label if label and label.lower() not in members else f"{label}_{number}"
        members[label.lower()] = f"{quoted(label)}: round(scores[{number}]::DOUBLE, 4)"
    labels = ", ".join(map(quoted, classifier["labels"]))
    return (
        f'SELECT sha256, true AS "{name}_is_scored", {{{", ".join(members.values())}}} AS "{name}", '
        f'[{labels}][list_position(scores, list_max(scores))] AS "{name}_label" '
        f"FROM known_scores WHERE model = {quoted(classifier['model'])}"
    )


def _names_in(condition: str) -> Iterator[tuple[int, str]]:
    """Each with its place, leaving out a struct's members."""
    encoded = condition.encode(errors="replace")
    for offset, kind in duckdb.tokenize(condition):
        start = len(encoded[:offset].decode())
        is_a_name = kind in (duckdb.token_type.identifier, duckdb.token_type.keyword)
        if (
            is_a_name
            and not condition[:start].rstrip().endswith(".")
            and (name := re.match(r'"?(\w+)', condition[start:]))
        ):
            yield start, name[1].lower()
