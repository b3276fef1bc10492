"""A real Redis on loopback, with persistence on."""

import subprocess

import redis

from tests.support.runs import free_port, is_listening, wait_for


class Redis:
    def __init__(self, program, folder):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._command = [
            program,
            "--port",
            str(self.port),
            "--bind",
            "127.0.0.1",
            "--dir",
            folder,
            "--appendonly",
            "yes",
        ]
        self.client = redis.Redis.from_url(self.url)
        self.start()

    def start(self):
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.port))

    def kill(self):
        self._process.kill()
        self._process.wait()
