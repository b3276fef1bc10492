"""`[--no-fallbacks] extract LIST`: our own side of the extraction benchmark."""

import sys
from pathlib import Path

from imgspider.extract import extract

for url, file in (line.split("\t") for line in Path(sys.argv[-1]).read_text().splitlines()):
    extract(Path(file).read_bytes(), url, fallbacks="--no-fallbacks" not in sys.argv)
