"""Work out the columns that the chosen pictures still lack."""

import re
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from imgspider.dataset.annotations.annotator import Runner
from imgspider.dataset.annotations.groups import assign_groups, find_variants
from imgspider.dataset.annotations.models import IMAGE_TEXT_MODEL, model_name
from imgspider.dataset.annotations.session import Session
from imgspider.dataset.annotations.tables import Manifest, Tables, manifest_in, merged_manifest
from imgspider.dataset.conditions import RESERVED_NAMES, DescribedImages
from imgspider.dataset.nights import other_nights
from imgspider.reasons import SetupError
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record

_MOST_NIGHTS = 2
# Whichever row of a list an export takes a picture for, its caption has a score.
_TEXTS = """
    CREATE OR REPLACE TABLE unread AS SELECT sha256, key, text, md5(text) AS text_md5 FROM (
        SELECT id, unnest(to_be_scored) AS text FROM ranked UNION SELECT kept_id, text FROM said WHERE source = 'input'
    ) JOIN (SELECT id, sha256 FROM kept) USING (id) JOIN wanted USING (sha256)
    WHERE text <> '' AND (sha256, md5(text)) NOT IN (SELECT (sha256, text_md5) FROM known_texts WHERE model = ?)"""


@dataclass(frozen=True, slots=True)
class Outcome:
    pictures: int
    new: int
    groups: int
    faults: list[str]


def annotate(
    catalog: Catalog,
    pictures: DescribedImages,
    condition: str | None,
    model: str | None,
    classifiers: Mapping[str, str],
    runner: Runner,
) -> Outcome:
    """A model and classifiers that are not given are those of the last time."""
    for name in classifiers:
        _check_name(name)
    pictures.choose(condition)
    # Those of earlier times stay, so that the new ones are grouped with them.
    earlier = " OR sha256 IN (SELECT sha256 FROM annotated)" * bool(pictures.columns.model)
    wanted = f"(FROM kept WHERE place IN (SELECT place FROM chosen){earlier})"
    nights = list(islice((each.home for each in other_nights(catalog.outputs) if manifest_in(each.home)), _MOST_NIGHTS))
    manifest = merged_manifest([*reversed(nights), *catalog.homes])
    manifest.model = model_name(model) if model else manifest.model or IMAGE_TEXT_MODEL
    session = Session(catalog, manifest.model, nights, runner, wanted)
    session.tables = tables = Tables(catalog, session.places)
    for name, given in classifiers.items():
        if manifest.classifiers.get(name, {}).get("model") != model_name(given):
            (manifest.classifiers[name],) = session.ask("list_labels", [{"model": model_name(given)}])

    new = _describe_images(session, tables, manifest)
    _bring_vectors_home(session)
    _score_texts(session, tables)
    for each in manifest.classifiers.values():
        _classify(session, tables, each["model"])
    _group(session, tables, manifest)
    for number, home in enumerate(catalog.homes):
        tables.gather(number)
        manifest.write(home)
    counts = catalog.all('SELECT count(*), count(DISTINCT "group") FROM wanted JOIN known_groups USING (sha256)')[0]
    return Outcome(counts[0], new, counts[1], list(session.faults.values()))


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or name.endswith(("_label", "_is_scored")):
        raise SetupError(f"--classifier {name}=…: name it in small letters, digits and _, and not …_label.")
    if name in RESERVED_NAMES:
        raise SetupError(f"--classifier {name}=…: there is such a column already; choose another name.")


def _describe_images(session: Session, tables: Tables, manifest: Manifest) -> int:
    session.mark_embedded()
    session.catalog.all(
        "CREATE TABLE undescribed AS FROM wanted WHERE key IN (FROM unembedded) "
        "OR sha256 NOT IN (SELECT sha256 FROM known_pictures WHERE model = ?)",
        session.model,
    )

    def rows() -> Iterator[Record]:
        for batch in session.batches("FROM undescribed ORDER BY place"):
            for row, vector in zip(batch, session.vectors.get([row["key"] for row in batch]), strict=True):
                yield row | {"file": session.file(row), "vector": vector if vector.any() else None}

    total = session.catalog.one("SELECT count(*) FROM undescribed")
    for done, row in enumerate(session.work("describe", rows(), total, "pictures")):
        for home in () if done else session.catalog.homes:  # the model serves, so a killed run will go on with it
            replace(manifest, comparison=(manifest_in(home) or manifest).comparison).write(home)
        session.keep_vector(row)
        columns = {name: row.get(name) for name in ("sha256", "picture_kind", "sharpness")}
        tables.add("pictures", columns | {"model": session.model})
    return int(total)


def _bring_vectors_home(session: Session) -> None:
    for home in range(len(session.catalog.homes)):
        for batch in session.batches("SELECT key FROM wanted WHERE home = ?", home):
            keys = np.array([row["key"] for row in batch])
            if away := keys[session.vectors.has(keys) & ~session.vectors.has(keys, home)].tolist():
                session.vectors.add(home, away, session.vectors.get(away))
    session.save()


def _score_texts(session: Session, tables: Tables) -> None:
    session.catalog.all(_TEXTS, session.model)
    total = session.catalog.one("SELECT count(DISTINCT text) FROM unread")
    rows = session.catalog.rows("SELECT text, text_md5, list((sha256, key)) AS pictures FROM unread GROUP BY ALL")
    for row in session.work("read", rows, total, "texts"):
        vectors = session.vectors.get([key for _, key in row["pictures"]]).astype(np.float32)
        for (sha256, _), vector in zip(row["pictures"], vectors, strict=True):
            score = round(float(vector @ row["vector"] / np.linalg.norm(vector)), 4) if vector.any() else None
            key = {"sha256": sha256, "model": session.model, "text_md5": row["text_md5"]}
            tables.add("texts", key | {"text_score": score})


def _classify(session: Session, tables: Tables, model: str) -> None:
    session.catalog.all(
        "CREATE OR REPLACE TABLE unscored AS FROM wanted ANTI JOIN (FROM known_scores WHERE model = ?) USING (sha256)",
        model,
    )
    total = session.catalog.one("SELECT count(*) FROM unscored")
    rows = (row | {"file": session.file(row), "model": model} for row in session.catalog.rows("FROM unscored"))
    for row in session.work("classify", rows, total, f"pictures scored by {model}"):
        tables.add("scores", {"sha256": row["sha256"], "model": model, "scores": row.get("scores")})


def _group(session: Session, tables: Tables, manifest: Manifest) -> None:
    """Only pictures that one run had together were compared. The largest such set stands; the rest is redone."""
    catalog, runs = session.catalog, dict[object, list[int]]()
    for number, place in enumerate(session.places):
        runs.setdefault((manifest_in(place) or Manifest()).comparison or number, []).append(number)
    # What a killed run of this one output did was done against these same pictures.
    resumed = runs.get(0, []) if len(catalog.homes) == 1 else []
    count = (
        "SELECT count(DISTINCT sha256) FROM stored_matches SEMI JOIN wanted USING (sha256) WHERE list_contains(?, home)"
    )
    last = max(runs, key=lambda run: catalog.one(count, runs[run]))
    is_as_it_was = not find_variants(session, tables, runs[last] + resumed) and isinstance(last, str)
    manifest.comparison = str(last) if is_as_it_was and runs[last][0] < len(catalog.homes) else uuid.uuid4().hex
    assign_groups(session, tables)
