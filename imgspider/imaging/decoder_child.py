"""A process that turns batches of image files into thumbnails, kinds and hashes."""

import contextlib
import os

from imgspider.children import collect_rarely, parent_connection
from imgspider.imaging.process import process_all

if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or NumPy starts a thread for each core, and each spins for a while
    parent = parent_connection()
    collect_rarely()
    with contextlib.suppress(EOFError, ConnectionError):
        parent.send("ready")
        while True:
            parent.send(process_all(*parent.recv()))
