"""Start Chromium as `nobody`, since it has no sandbox as root."""

import shlex
from pathlib import Path

from imgspider.children import python

# Playwright takes a program, and has made the profile's folder as root.
_LAUNCHER = """
import os, pwd, sys
user = pwd.getpwnam("nobody")
profile = next(each.partition("=")[2] for each in sys.argv if each.startswith("--user-data-dir="))
os.chown(profile, user.pw_uid, user.pw_gid)
os.setgroups([])
os.setgid(user.pw_gid)
os.setuid(user.pw_uid)
kept = {name: value for name, value in os.environ.items() if name in ("PATH", "LANG", "TZ", "LD_LIBRARY_PATH")}
os.execve(sys.argv[1], sys.argv[1:], kept | {"HOME": profile, "TMPDIR": profile})
"""


def launcher_for(executable: str, folder: Path) -> str:
    command = shlex.join([python(), "-I", "-S", "-c", _LAUNCHER, executable])
    (script := folder / "chromium").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    script.chmod(0o700)
    return str(script)
