"""Find the licence that holds for each image. Adds `licences`.

The most specific statement counts: one about the picture, then its file's, then its page's. Statements that disagree
leave none. A reservation of rights, or a credit to someone else, overrules a page's.
"""

from collections.abc import Iterator

from imgspider.extract.images.descriptions import credits_someone
from imgspider.extract.images.licence_names import ALL_RIGHTS_RESERVED
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record

# A record speaks for the pages whose sightings do not. A row's licence is its own record's affair.
_STATED = """
    SELECT DISTINCT url, license, license_id, license_source FROM (
        SELECT url, license, license_id, license_source FROM shown
        UNION ALL SELECT url, license, license_id, 'file' FROM latest
        UNION ALL SELECT url, license, license_id, license_source FROM all_images
        WHERE coalesce(license_source, '') NOT IN ('input', 'file')
        AND place IN (SELECT place FROM lines SEMI JOIN latest USING (run, subject))
        AND url NOT IN (SELECT url FROM shown WHERE clues IS NOT NULL AND source <> 'link')
    ) WHERE license IS NOT NULL"""
_TEXTS = """
    WITH licensed AS (
        SELECT url, picture FROM subjects WHERE picture IN (SELECT picture FROM stated JOIN subjects USING (url))
    ) SELECT DISTINCT picture, said.text, said.source IN ('xmp', 'iptc', 'exif') AS is_in_the_file FROM licensed JOIN (
        SELECT url, unnest(texts) AS said FROM shown UNION ALL
        SELECT url, unnest(json_transform(embedded_texts, '[{"text": "VARCHAR", "source": "VARCHAR"}]')) FROM latest
    ) USING (url) WHERE said.text IS NOT NULL"""
# A page's general licence is for the file that it shows, and not for a copy that another site has.
_LICENCES = """
    WITH of_pictures AS (
        SELECT picture, if(license_source = 'file', 2, 3) AS weight, license, license_id, license_source
        FROM stated JOIN subjects USING (url) WHERE license_source IS DISTINCT FROM 'page'
        UNION BY NAME FROM reservations
        UNION BY NAME SELECT picture, if(list_contains(clues, 'reserved'), 3, 1) AS weight
        FROM shown JOIN subjects USING (url) WHERE list_has_any(clues, ['reserved', 'credited'])
        UNION BY NAME SELECT picture, if(kind = 'reserved', 3, 1) AS weight
        FROM standing JOIN subjects USING (url) WHERE kind <> 'opted_out'
        UNION BY NAME SELECT picture, 2 AS weight
        FROM latest JOIN subjects USING (subject) WHERE reserves_rights AND license IS NULL
    ), strongest AS (
        FROM of_pictures QUALIFY weight = max(weight) OVER (PARTITION BY picture)
    ), agreed AS (
        SELECT picture, count(DISTINCT coalesce(license_id, license, '')) = 1 AS agrees, min(license) AS license,
            min(license_id) AS license_id, min(license_source) AS license_source FROM strongest GROUP BY picture
    ) SELECT subject, license, license_id, license_source FROM subjects JOIN agreed USING (picture) WHERE agrees
    UNION ALL SELECT subject, min(license), min(license_id), 'page' FROM stated JOIN subjects USING (url)
    ANTI JOIN agreed USING (picture) GROUP BY subject HAVING count(DISTINCT coalesce(license_id, license)) = 1"""


def resolve_licences(catalog: Catalog) -> None:
    catalog.define(stated=_STATED)
    catalog.create_table("reservations", {"picture": "VARCHAR", "weight": "INTEGER"}, _reservations(catalog))
    catalog.define(licences=_LICENCES)


def _reservations(catalog: Catalog) -> Iterator[Record]:
    """Each is a statement of no licence, with the weight of the statements that it contradicts."""
    for row in catalog.rows(_TEXTS):
        if ALL_RIGHTS_RESERVED.search(row["text"]):
            yield row | {"weight": 2 if row["is_in_the_file"] else 3}
        elif credits_someone(row["text"]):
            yield row | {"weight": 1}
