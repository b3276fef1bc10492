"""A file or a folder that is on this machine or in S3."""

import contextlib
import fnmatch
import glob
import io
import os
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import IO, Any, Self

from imgspider.extras import optional
from imgspider.reasons import SetupError

_S3 = "s3://"
_CLIENT_OPTIONS = {
    "AWS_ACCESS_KEY_ID": "aws_access_key_id",
    "AWS_SECRET_ACCESS_KEY": "aws_secret_access_key",
    "AWS_SESSION_TOKEN": "aws_session_token",
    "AWS_ENDPOINT_URL": "endpoint_url",
    "AWS_REGION_NAME": "region_name",
}
_WILDCARD = re.compile(r"[*?[]")


@cache
def _client(options: tuple[tuple[str, str], ...]) -> Any:
    return optional("boto3", "s3").client("s3", **dict(options))


@dataclass(frozen=True, slots=True)
class Location:
    """Whatever goes wrong is an OSError with this address as its file name."""

    address: str
    options: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, address: object, settings: Mapping[Any, Any] | None = None) -> Self:
        """`settings` may hold Scrapy's AWS_* settings; without them, boto3 finds its own."""
        text = os.path.expanduser(str(address).removeprefix("file://"))  # noqa: PTH111
        if "://" in text and not text.startswith(_S3):
            raise SetupError(f"{text.partition('://')[0]}:// cannot be read; give a path, or an s3:// address.")
        given = {ours: str(value) for name, ours in _CLIENT_OPTIONS.items() if (value := (settings or {}).get(name))}
        return cls(text.rstrip("/") or text, tuple(given.items()))

    def __str__(self) -> str:
        return self.address

    def __truediv__(self, name: str) -> Self:
        return replace(self, address=f"{self.address}/{name}")

    @property
    def local(self) -> Path | None:
        return None if self.address.startswith(_S3) else Path(self.address)

    @property
    def name(self) -> str:
        return (self.local.resolve().name if self.local else self.address.rpartition("/")[2]) or self.address

    @property
    def parent(self) -> Self:
        if self.local:
            return replace(self, address=str(self.local.absolute().parent))
        return replace(self, address=self.address.rpartition("/")[0]) if self.address.count("/") > 2 else self

    def absolute(self) -> Self:
        return replace(self, address=str(self.local.resolve())) if self.local else self

    @contextlib.contextmanager
    def _s3(self) -> Iterator[tuple[Any, dict[str, str]]]:
        client, errors = _client(self.options), optional("botocore.exceptions", "s3")
        bucket, _, key = self.address.removeprefix(_S3).partition("/")
        try:
            yield client, {"Bucket": bucket, "Key": key}
        except (errors.BotoCoreError, errors.ClientError, optional("boto3.exceptions", "s3").Boto3Error) as error:
            is_missing = getattr(error, "response", {}).get("Error", {}).get("Code") in ("404", "NoSuchKey")
            raise OSError(2 if is_missing else 5, str(error), self.address) from None

    def size(self) -> int:
        if self.local:
            return self.local.stat().st_size
        with self._s3() as (client, where):
            return int(client.head_object(**where)["ContentLength"])

    def is_file(self) -> bool:
        if self.local:
            return self.local.is_file() or (self.local.exists() and not self.local.is_dir())  # a pipe is one too
        with contextlib.suppress(FileNotFoundError):
            return self.address.count("/") > 2 and self.size() >= 0
        return False

    def open(self) -> IO[bytes]:
        return self.local.open("rb") if self.local else self.open_part(0, self.size(), 4 << 20)

    def open_part(self, start: int, size: int, buffer: int) -> io.BufferedReader:
        return io.BufferedReader(_Part(self, start, size), max(1, buffer))

    def read(self, start: int = 0, end: int | None = None) -> bytes:
        if self.local:
            with self.local.open("rb") as file:
                return file.read(end - file.seek(start) if end else -1)
        with self._s3() as (client, where):
            return bytes(
                client.get_object(**where, **({"Range": f"bytes={start}-{end - 1}"} if end else {}))["Body"].read()
            )

    def fetched(self, folder: Path) -> Path:
        """Itself or, from S3, a copy in that folder."""
        if self.local:
            return self.local
        with self.open() as source, (copy := folder / uuid.uuid4().hex).open("wb") as target:
            shutil.copyfileobj(source, target)
        return copy

    def write(self, content: bytes | Path) -> None:
        """All at once or not at all. A file that is given is moved."""
        if not self.local:
            with self._s3() as (client, where):
                if isinstance(content, bytes):
                    client.put_object(**where, Body=content)
                else:
                    client.upload_file(str(content), **where)
                    content.unlink()
            return
        self.local.parent.mkdir(parents=True, exist_ok=True)
        partial = self.local.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            partial.write_bytes(content) if isinstance(content, bytes) else shutil.move(content, partial)
            partial.replace(self.local)
        finally:
            partial.unlink(missing_ok=True)

    def delete(self) -> None:
        if self.local:
            return self.local.unlink(missing_ok=True)
        with self._s3() as (client, where):
            client.delete_object(**where)
        return None

    def children(self) -> tuple[list[Self], list[Self]]:
        """The files and the folders directly in it, by name."""
        if self.local:
            _, folders, files = next(os.walk(self.local), ("", [], []))
        else:
            with self._s3() as (client, where):
                prefix = where["Key"] and where["Key"] + "/"
                pages = client.get_paginator("list_objects_v2").paginate(
                    Bucket=where["Bucket"], Prefix=prefix, Delimiter="/"
                )
                files, folders = [], []
                for page in pages:
                    files += [each["Key"][len(prefix) :] for each in page.get("Contents", ())]
                    folders += [each["Prefix"][len(prefix) : -1] for each in page.get("CommonPrefixes", ())]
        return [self / name for name in sorted(files) if name], [self / name for name in sorted(folders)]

    def stats(self) -> Iterator[tuple[str, int, float]]:
        """The address, size and time of each file under it."""
        if self.local:
            for folder, _, names in os.walk(self.local):
                for address in (f"{folder}/{name}" for name in names):
                    with contextlib.suppress(FileNotFoundError):
                        yield address, (stat := os.stat(address)).st_size, stat.st_mtime  # noqa: PTH116
            return
        with self._s3() as (client, where):
            for page in client.get_paginator("list_objects_v2").paginate(
                Bucket=where["Bucket"], Prefix=where["Key"] + "/"
            ):
                for each in page.get("Contents", ()):
                    yield f"{_S3}{where['Bucket']}/{each['Key']}", each["Size"], each["LastModified"].timestamp()

    def files(self) -> list[Self]:
        """Itself, all that is under it, or what its wildcards match. Names that start with . or _ are passed over."""
        if self.is_file():
            return [self]
        if not (wildcard := _WILDCARD.search(self.address)) or (self.local and self.local.is_dir()):
            files, folders = ([each for each in kind if each.name[0] not in "._"] for kind in self.children())
            return [*files, *(each for folder in folders for each in folder.files())]
        if self.local:
            names = sorted(glob.glob(self.address, recursive=True))  # noqa: PTH207
            return list(dict.fromkeys(each for name in names for each in replace(self, address=name).files()))
        above = replace(self, address=self.address[: wildcard.start()].rpartition("/")[0])
        return [each for each in above.files() if _matches(each.address.split("/"), self.address.split("/"))]


def _matches(names: list[str], patterns: list[str]) -> bool:
    """As on disk: only `**` crosses folders, and a folder that matches stands for its files."""
    if not patterns or not names:
        return not patterns
    if patterns[0] == "**":
        return any(_matches(names[skipped:], patterns[1:]) for skipped in range(len(names)))
    return fnmatch.fnmatchcase(names[0], patterns[0]) and _matches(names[1:], patterns[1:])


class _Part(io.RawIOBase):
    def __init__(self, location: Location, start: int, size: int) -> None:
        self._location, self._start, self._size, self._position = location, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        end = min(self._size, self._position + len(buffer))
        data = self._location.read(self._start + self._position, self._start + end) if end > self._position else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
