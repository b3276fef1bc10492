"""Gather the texts and the pages of each kept picture and its copies, and put the most descriptive text first."""

from collections.abc import Iterator
from functools import lru_cache

from imgspider.dataset.catalog import Catalog
from imgspider.dataset.inputs import Inputs, member
from imgspider.dataset.output import Record
from imgspider.extract.html.text import words
from imgspider.extract.images.descriptions import read_text
from imgspider.imaging.texts import TextSource
from imgspider.record_format import MOST_SIGHTINGS

MOST_TEXTS = 30
_MOST_RANKED = 300
# A text that this many pictures have is the album's or the site's.
_SHARED = 4
# How many words a text counts for beyond its own.
_BONUS: dict[str, float] = {TextSource.CAPTION: 3, TextSource.DATA_CAPTION: 2.5, TextSource.ALT: 2, TextSource.NAME: -1}
_ENOUGH_WORDS = 12
_read = lru_cache(maxsize=4096)(read_text)

_MEMBERS = """
    CREATE OR REPLACE TABLE members AS SELECT kept_id, images.* FROM images
    JOIN (SELECT id, id AS kept_id FROM kept UNION ALL SELECT id, kept_id FROM copies) USING (id)"""
# Of each page that still shows one of them, its latest word.
_SHOWN = """
    CREATE OR REPLACE TABLE shown AS SELECT kept_id, url, page_url, min(place) AS place,
        arg_max(texts, (run, place)) AS texts, arg_max(creator, (run, place)) AS creator
    FROM (FROM sightings ANTI JOIN endings USING (url, page))
    JOIN (SELECT DISTINCT url, kept_id FROM members) USING (url) GROUP BY ALL"""
_TEXTS = """
    CREATE OR REPLACE TABLE said AS SELECT kept_id, text, source, min(place) AS place FROM (
        SELECT kept_id, caption AS text, 'caption' AS source, place FROM members
        UNION ALL SELECT kept_id, alt, 'alt', place FROM members
        UNION ALL SELECT kept_id, unnest(if(json_type(given) = 'ARRAY', given ->> '$[*]', [given ->> '$'])), 'input',
            place FROM (SELECT kept_id, place, {listed} AS given FROM members WHERE source = 'link')
        UNION ALL SELECT kept_id, found.text, found.source, place FROM (
            SELECT kept_id, place,
                unnest(json_transform(texts, '[{{"text": "VARCHAR", "source": "VARCHAR"}}]')) AS found
            FROM (SELECT kept_id, place, texts FROM shown UNION ALL SELECT kept_id, place, embedded_texts FROM members)
        )
    ) WHERE text <> '' GROUP BY ALL"""
_BY_PICTURE = f"""
    SELECT kept_id AS id, list((text, source, pictures) ORDER BY place, source, text) AS texts FROM (
        FROM said JOIN (SELECT text, count(DISTINCT kept_id) AS pictures FROM said GROUP BY text) USING (text)
        QUALIFY row_number() OVER (PARTITION BY kept_id ORDER BY pictures, place) <= {_MOST_RANKED}
    ) GROUP BY kept_id"""
_DETAILS = f"""
    CREATE OR REPLACE TABLE details AS SELECT id, coalesce(text, '') AS text, coalesce(texts, []) AS texts,
        coalesce(pages, []) AS pages, coalesce(kept.creator, credited.creator) AS creator
    FROM kept LEFT JOIN ranked USING (id) LEFT JOIN (
        SELECT kept_id AS id, list(page_url ORDER BY place, page_url) AS pages FROM (
            SELECT kept_id, page_url, min(place) AS place FROM (
                SELECT kept_id, page_url, place FROM shown
                UNION ALL SELECT kept_id, page_url, -1 FROM members ANTI JOIN shown USING (url) WHERE source <> 'link'
            ) GROUP BY kept_id, page_url
            QUALIFY row_number() OVER (PARTITION BY kept_id ORDER BY min(place)) <= {MOST_SIGHTINGS}
        ) GROUP BY kept_id
    ) USING (id) LEFT JOIN (
        SELECT kept_id AS id, arg_min(creator, place) AS creator FROM (
            SELECT kept_id, creator, place FROM members UNION ALL SELECT kept_id, creator, place FROM shown
        ) GROUP BY kept_id
    ) credited USING (id)"""


def describe_kept(catalog: Catalog, inputs: Inputs, caption_column: str | None) -> None:
    """Adds the table `details`, and the view `described`: the kept pictures with `text`, `texts` and `pages`."""
    listed = member(inputs.names[caption_column]) if caption_column else "NULL::JSON"
    for statement in (_MEMBERS, _SHOWN, _TEXTS.format(listed=listed)):
        catalog.all(statement)
    columns = {"id": "VARCHAR", "text": "VARCHAR", "texts": "STRUCT(text VARCHAR, source VARCHAR)[]"}
    catalog.create_table("ranked", columns, map(_ranked, catalog.rows(_BY_PICTURE)))
    catalog.all(_DETAILS)
    catalog.all(
        "CREATE OR REPLACE VIEW described AS "
        "SELECT * FROM (SELECT * EXCLUDE (creator) FROM kept) JOIN details USING (id)"
    )


def _ranked(row: Record) -> Record:
    best_first = sorted(_judged(row["texts"]), key=lambda each: each[0], reverse=True)
    texts: dict[str, str] = {}
    for _, _, text, source in best_first:
        texts.setdefault(text, source)
    listed = [{"text": text, "source": source} for text, source in texts.items()][:MOST_TEXTS]
    return {"id": row["id"], "text": best_first[0][1], "texts": listed}


def _judged(texts: list[tuple[str, str, int]]) -> Iterator[tuple[tuple[int, float], str | None, str, str]]:
    """Each with its score and with what of it describes the picture."""
    for text, source, pictures in texts:
        if source == TextSource.INPUT:  # the user's own word stands as it is
            yield (3, 0), text, text, source
        elif description := _read(text).description:
            length = min(len(words(description)), _ENOUGH_WORDS) + _BONUS.get(source, 0)
            yield (1 + (pictures < _SHARED), length), description, text, source
        else:
            yield (0, 0), None, text, source
