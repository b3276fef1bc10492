"""A child process's limits on itself."""

import contextlib
import resource


def limit_process(**limits: int) -> None:
    """Each by itself, as `CPU=20`: macOS refuses those on memory, and the others must hold all the same."""
    for name, most in limits.items():
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (most, most))
