"""Run `python -m MODULE` as a fork of a process that has done the imports, which cost more than most test crawls."""

import atexit
import importlib
import multiprocessing
import os
import runpy
import sys
import tempfile
import threading

_PRELOADED = "tests.support.preloaded"
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, _PRELOADED])


class Forked:
    """With the part of Popen's interface that the tests use."""

    def __init__(self, command, cwd, environment):
        self._outputs = [tempfile.NamedTemporaryFile("w+") for _ in range(2)]  # noqa: SIM115
        arguments = list(map(str, command[2:])), cwd or os.curdir, environment, [each.name for each in self._outputs]
        self._process = _CONTEXT.Process(target=_main, args=arguments, daemon=True)
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill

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

    def communicate(self, timeout=150):
        self._process.join(timeout)
        is_late = self.returncode is None
        self.kill()
        with self._outputs[0] as out, self._outputs[1] as errors:
            assert not is_late, errors.read()
            return out.read(), errors.read()


def _main(argv, cwd, environment, outputs):
    importlib.import_module(_PRELOADED)  # the server says nothing where that failed
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv, sys.path[0] = argv, os.path.abspath(os.curdir)  # noqa: PTH100
    for descriptor, name in enumerate(outputs, 1):
        os.dup2(os.open(name, os.O_WRONLY | os.O_APPEND), descriptor)
    try:
        runpy.run_module(argv[0], run_name="__main__", alter_sys=True)
    finally:
        # The interpreter does these two as it ends; multiprocessing leaves the second out.
        threading._shutdown()
        atexit._run_exitfuncs()
