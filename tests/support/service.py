"""Run `imgspider serve`, and hold every reply to its OpenAPI document."""

import http.client
import json
import re
import sys
from dataclasses import dataclass
from email.message import Message
from urllib.parse import urlencode

import jsonschema

from tests.support.forked import Forked
from tests.support.runs import ENVIRONMENT, wait_for


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Service:
    def __init__(self, folder, *flags, warns=None, environment=None, **settings):
        self._warns, settings = warns, {"IMGSPIDER_CONTACT": "ops@example.com"} | settings
        options = [part for name, value in settings.items() for part in ("-s", f"{name}={value}")]
        command = [sys.executable, "-m", "imgspider", "serve", "--port", "0", *map(str, flags), *options]
        self.process = Forked(command, folder, ENVIRONMENT | (environment or {}), fresh=environment is not None)
        wait_for(lambda: "\n" in self.process.stderr.read_text() or self.process.poll() is not None)
        said = self.process.stderr.read_text()
        found = re.match(r".*(http://127\.0\.0\.1:(\d+))", said)
        assert found, said
        self.origin, self.port = found[1], int(found[2])
        self.document = self.send("GET", "/openapi.json").json

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        errors = self.process.communicate(timeout=60)[1].partition("\n")[2]
        assert self.process.returncode == 0 and "Traceback" not in errors, errors
        assert self._warns in errors if self._warns else not errors, errors

    def send(self, method, target, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, target.removeprefix(getattr(self, "origin", "")), body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def call(self, method, target, body=None, headers=None, **query):
        target = target.removeprefix(self.origin) + ("?" + urlencode(query) if query else "")
        headers = ({"Content-Type": "application/json"} if body is not None else {}) | (headers or {})
        reply = self.send(method, target, None if body is None else json.dumps(body), headers)
        self._check(method, target.partition("?")[0], reply)
        return reply

    def get(self, target, **query):
        return self.call("GET", target, **query)

    def _check(self, method, path, reply):
        patterns = {
            re.sub(r"{\w+}", "[^/]+", name.replace("{path}", ".+")): item
            for name, item in self.document["paths"].items()
        }
        (item,) = (item for pattern, item in patterns.items() if re.fullmatch(pattern, path))
        described = item[method.lower()]["responses"][str(reply.status)]
        described = self.document["components"]["responses"].get(
            described.get("$ref", "").rpartition("/")[2], described
        )
        is_stream = reply.headers.get_content_type() == "application/x-ndjson"
        assert is_stream or all(name in reply.headers for name in described.get("headers", ()))
        if reply.body and (schema := described["content"][reply.headers.get_content_type()].get("schema")):
            jsonschema.Draft202012Validator(schema | {"components": self.document["components"]}).validate(reply.json)
