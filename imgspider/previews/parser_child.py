"""A process that parses pages, one at a time, and is ended by the system if one takes too much."""

import contextlib
import resource
import signal

from imgspider.children import collect_rarely, parent_connection
from imgspider.previews.parsed_page import parse_page

if __name__ == "__main__":
    parent = parent_connection()
    collect_rarely()
    with contextlib.suppress(EOFError, ConnectionError):
        parent.send(("ready",))
        while True:
            raw, options, seconds, memory = parent.recv()
            with contextlib.suppress(ValueError):  # macOS has no such limit
                resource.setrlimit(resource.RLIMIT_DATA, (memory, resource.getrlimit(resource.RLIMIT_DATA)[1]))
            signal.setitimer(signal.ITIMER_PROF, seconds)  # no handler, so it also ends a call into the parser
            parent.send((parse_page(raw, options),))
