"""Give a catalog's kept pictures the columns that `annotate` has stored."""

import re
import shlex
from collections.abc import Iterator

import duckdb

from imgspider.dataset.annotations.tables import Tables, manifest_in, merged_manifest
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.inputs import quoted
from imgspider.dataset.output import Record
from imgspider.reasons import SetupError

COLUMNS = ("sharpness", "text_score", "group")
_UNSCORED = """
    SELECT count(*) FROM described WHERE text <> '' AND (sha256, md5(text)) NOT IN
    (SELECT (sha256, text_md5) FROM text_scores)"""


class Columns:
    """`picture_kind` is corrected in place. The others come from `joined_to`."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, manifest = catalog, merged_manifest(catalog.homes)
        self.model, self.classifiers = manifest.model, manifest.classifiers
        self.names: tuple[str, ...] = ()
        self.lacking = 0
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
            "UPDATE all_images SET picture_kind = annotated.picture_kind FROM annotated "
            "WHERE annotated.sha256 = all_images.sha256 AND annotated.picture_kind IS NOT NULL",
        ):
            catalog.all(statement)
        wholly = "".join(f' AND "{name}_is_scored"' for name in self.classifiers)
        self.lacking = catalog.one(
            f"SELECT count(*) FROM kept ANTI JOIN (FROM annotated WHERE true{wholly}) USING (sha256)"
        )

    def joined_to(self, query: str) -> str:
        """The query's rows, which have `sha256` and `text`, with the columns."""
        if not self.model:
            return query
        own = ", ".join(f'a."{name}"' for name in self.names if name != "text_score")
        return (
            f"SELECT q.*, t.text_score, {own} FROM ({query}) q LEFT JOIN annotated a ON a.sha256 = q.sha256 "
            "LEFT JOIN text_scores t ON t.sha256 = q.sha256 AND t.text_md5 = md5(q.text)"
        )

    def checked(self, condition: str) -> str:
        """With `group` in quotes, since it is a word of SQL. Raises SetupError for a column that is not made."""
        names = list(_names_in(condition))
        if used := next((name for _, name in names if name in (*COLUMNS, *self.names)), None):
            self.require(f"The column {used}")
        if any(name == "text_score" for _, name in names) and (count := self._catalog.one(_UNSCORED)):
            raise SetupError(f"The column text_score lacks {count} of these pictures' texts. Run: {self.command}")
        for start, _ in reversed([each for each in names if each[1] == "group"]):
            condition = condition[:start] + re.sub(r"(?i)^group\b(?!\s+by\b)", '"group"', condition[start:])
        return condition

    def require(self, subject: str) -> None:
        if not self.model:
            raise SetupError(f"{subject} has not been made yet. Run: {self.command}")
        if self.lacking:
            raise SetupError(f"{subject} needs {self.lacking} more pictures annotated. Run: {self.command}")

    def require_groups(self, subject: str) -> None:
        self.require(subject)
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
