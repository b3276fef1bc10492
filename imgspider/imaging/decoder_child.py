"""A process that turns batches of image files into thumbnails, kinds and hashes."""

import contextlib
import gc

from imgspider.children import parent_connection
from imgspider.imaging.process import process_all

if __name__ == "__main__":
    parent = parent_connection()
    gc.freeze()
    with contextlib.suppress(EOFError, ConnectionError):
        parent.send("ready")
        while True:
            parent.send(process_all(*parent.recv()))
