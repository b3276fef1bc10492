"""Run `python -m MODULE` as a fork of a process that has done the imports, which cost more than most test crawls."""

import atexit
import importlib
import multiprocessing
import os
import runpy
import sys
import tempfile
import threading
from pathlib import Path

_PRELOADED = "tests.support.preloaded"
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, _PRELOADED])


class Forked:
    """With the part of Popen's interface that the tests use. A `fresh` one does its own imports, as a user's would."""

    def __init__(self, command, cwd, environment, fresh=False):
        self._outputs = [tempfile.NamedTemporaryFile("w+") for _ in range(2)]  # noqa: SIM115
        self.stdout, self.stderr = outputs = [Path(each.name) for each in self._outputs]
        arguments = list(map(str, command)), cwd or os.curdir, environment, outputs, fresh
        self._process = process = _CONTEXT.Process(target=_main, args=arguments, daemon=True)
        process.start()
        self.pid, self.kill, self.terminate = process.pid, process.kill, process.terminate

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._process.join()

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def send_signal(self, number):
        os.kill(self.pid, number)

    def wait(self, timeout):
        self._process.join(timeout)
        assert self.returncode is not None, self.stderr.read_text()

    def communicate(self, timeout=150):
        self._process.join(timeout)
        is_late = self.returncode is None
        self.kill()
        with self._outputs[0] as out, self._outputs[1] as errors:
            assert not is_late, errors.read()
            return out.read(), errors.read()


def _main(command, cwd, environment, outputs, fresh):
    importlib.import_module(_PRELOADED)  # the server says nothing where that failed
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv, sys.path[0] = command[2:], os.path.abspath(os.curdir)  # noqa: PTH100
    for descriptor, name in enumerate(outputs, 1):
        os.dup2(os.open(name, os.O_WRONLY | os.O_APPEND), descriptor)
    if fresh:
        os.execv(command[0], command)
    try:
        runpy.run_module(command[2], run_name="__main__", alter_sys=True)
    finally:
        # The interpreter does these two as it ends; multiprocessing leaves the second out.
        threading._shutdown()
        atexit._run_exitfuncs()
