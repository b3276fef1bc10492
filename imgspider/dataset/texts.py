"""Gather the texts, the pages and the context of each kept picture and its copies."""

from imgspider.dataset.inputs import Inputs, member
from imgspider.dataset.text_choice import Said, best_first, to_be_scored
from imgspider.imaging.texts import IN_THE_FILE
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record

MOST_TEXTS = 30
_MOST_RANKED, _MOST_PAGES = 300, 50

_RECORDS_OF = """
    SELECT kept_id, images.* FROM images
    JOIN (SELECT id, id AS kept_id FROM kept UNION ALL SELECT id, kept_id FROM copies) USING (id)
    WHERE kept_id IS NOT NULL"""
_PAGES_OF = """
    SELECT kept_id, run, page, page_url, texts, creator, heading, context
    FROM shown JOIN (SELECT DISTINCT url, kept_id FROM records_of) USING (url) WHERE source IS DISTINCT FROM 'link'"""
# `is_own` is for what the kept record itself says.
_TEXTS = """
    SELECT kept_id, text, source, bool_or(is_own) AS is_own FROM (
        SELECT kept_id, unnest([caption, alt]) AS text, unnest(['caption', 'alt']) AS source, id = kept_id AS is_own
        FROM records_of
        UNION ALL SELECT kept_id, unnest(if(json_type(given) = 'ARRAY', given ->> '$[*]', [given ->> '$'])), 'input',
            is_own
        FROM (SELECT kept_id, id = kept_id AS is_own, {listed} AS given FROM records_of WHERE source = 'link')
        {joined}
        UNION ALL SELECT kept_id, found.text, found.source, false FROM (
            SELECT kept_id, unnest(texts) AS found FROM pages_of UNION ALL
            SELECT kept_id, unnest(json_transform(embedded_texts, '[{{"text": "VARCHAR", "source": "VARCHAR"}}]'))
            FROM records_of
        )
    ) WHERE text <> '' GROUP BY ALL"""
# A series are the texts that differ only in a small number at one end. "Figure 2. …" numbers a caption of its own.
_BY_PICTURE = f"""
    WITH stemmed AS (
        SELECT *, regexp_replace(text, '^\\W*\\d{{{{1,3}}}}\\b\\W*|\\W*\\d{{{{1,3}}}}(\\s*(/|of)\\s*\\d+)?\\W*$',
            '') AS stem
        FROM said
    ), counted AS (
        SELECT *, count(DISTINCT kept_id) OVER (PARTITION BY text) AS pictures,
            bool_or(source NOT IN {tuple(sorted(map(str, IN_THE_FILE)))}) OVER (PARTITION BY text) AS on_a_page,
            if(stem = text, pictures, count(DISTINCT kept_id) OVER (PARTITION BY stem)) AS series FROM stemmed
    ), listed AS (
        SELECT kept_id AS id, list((text, source, pictures, series, on_a_page) ORDER BY NOT is_own, source, text)
            AS texts
        FROM (FROM counted QUALIFY row_number() OVER (
            PARTITION BY kept_id ORDER BY NOT is_own, pictures, text, source) <= {_MOST_RANKED}
        ) GROUP BY kept_id
    ) SELECT id, texts, fits FROM listed JOIN (SELECT id, sha256 FROM kept) USING (id) LEFT JOIN (
        SELECT sha256, list((text_md5, text_score)) AS fits FROM {{scores}} GROUP BY sha256
    ) USING (sha256)"""
_NO_SCORES = "(SELECT '' AS sha256, '' AS text_md5, 0.0 AS text_score LIMIT 0)"
# The record's own page says most of a picture. Another counts only where that one has no words around it.
_CONTEXTS = """
    SELECT kept_id AS id, title AS page_title, heading, language, context
    FROM pages_of p JOIN (SELECT run, page, title, language FROM visits) USING (run, page)
    JOIN (SELECT id AS kept_id, page_url AS own FROM kept) USING (kept_id) QUALIFY row_number() OVER (
        PARTITION BY kept_id
        ORDER BY coalesce(heading, context) IS NULL, page_url <> own, context IS NULL, page_url, heading, context, page
    ) = 1"""
_DESCRIBED = f"""
    SELECT kept.* REPLACE (coalesce(kept.creator, credited.creator) AS creator), text,
        page_title, heading, language, context,
        coalesce(texts, []) AS texts, coalesce(pages, []) AS pages
    FROM kept LEFT JOIN ranked USING (id) LEFT JOIN contexts USING (id) LEFT JOIN (
        SELECT id, list(page_url ORDER BY turn) AS pages FROM (
            SELECT id, p.page_url, row_number() OVER (
                PARTITION BY id ORDER BY p.page_url <> kept.page_url, length(p.page_url), p.page_url
            ) AS turn FROM (SELECT DISTINCT kept_id AS id, page_url FROM pages_of) p JOIN kept USING (id)
        ) WHERE turn <= {_MOST_PAGES} GROUP BY id
    ) USING (id) LEFT JOIN (
        SELECT kept_id AS id, min(creator) AS creator
        FROM (SELECT kept_id, creator FROM records_of UNION ALL SELECT kept_id, creator FROM pages_of) GROUP BY kept_id
    ) credited USING (id)"""


def describe_kept(
    catalog: Catalog, inputs: Inputs, caption_column: str | None, *, given: str | None = None, has_scores: bool = False
) -> None:
    """Adds `records_of`, each record with its `kept_id`; and `described`, the kept ones with their texts and pages.

    `given` is a query for further texts of the user's, by `id`. With `has_scores`, `text_scores` decide among texts.
    """
    listed = member(inputs.names[caption_column]) if caption_column else "NULL::JSON"
    joined = f"UNION ALL SELECT id, text, 'input', true FROM ({given})" if given else ""
    catalog.define(records_of=_RECORDS_OF, pages_of=_PAGES_OF, said=_TEXTS.format(listed=listed, joined=joined))
    columns = {"id": "VARCHAR", "text": "VARCHAR", "texts": "STRUCT(text VARCHAR, source VARCHAR)[]"}
    rows = catalog.rows(_BY_PICTURE.format(scores="text_scores" if has_scores else _NO_SCORES))
    catalog.create_table("ranked", columns | {"to_be_scored": "VARCHAR[]"}, map(_ranked, rows))
    catalog.define(contexts=_CONTEXTS, described=_DESCRIBED)


def _ranked(row: Record) -> Record:
    judged = best_first([Said(*each) for each in row["texts"]], dict(row["fits"] or ()))
    texts: dict[str, str] = {}
    for each in judged:
        texts.setdefault(each.said.text, each.said.source)
    listed = [{"text": text, "source": source} for text, source in texts.items()][:MOST_TEXTS]
    return {"id": row["id"], "text": judged[0].description, "texts": listed, "to_be_scored": to_be_scored(judged)}
