"""`cards FILE COUNT` or `documents FILE COUNT`: an archive's first pages, with FastWARC and trafilatura."""

import json
import sys
from itertools import islice

from fastwarc.warc import ArchiveIterator, WarcRecordType
from trafilatura import extract, extract_metadata

with open(sys.argv[2], "rb") as file:  # noqa: PTH123
    for record in islice(ArchiveIterator(file, record_types=WarcRecordType.response), int(sys.argv[3])):
        html, url = record.reader.read(), record.headers["WARC-Target-URI"]
        if sys.argv[1] == "cards":
            print(json.dumps(extract_metadata(html, url).as_dict(), default=str))
        else:
            print(
                extract(
                    html, url, output_format="json", with_metadata=True, include_images=True, include_comments=False
                )
            )
