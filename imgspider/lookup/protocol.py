"""What a pool and its workers say to each other. Each message is one pickle."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scrapy.settings import Settings

from imgspider.downloader.link_context import Login
from imgspider.items import CandidateRecord, PreviewItem
from imgspider.storage.image_store import ImageStore
from imgspider.storage.page_request import PageRequest


@dataclass(frozen=True, slots=True)
class Setup:
    """The first message to a worker, which replies with Ready or with a SetupError."""

    make_settings: Callable[[], Settings]
    arguments: Mapping[str, Any]
    store: type[ImageStore] = ImageStore
    # For a worker that will serve for long: start its parsers at once, and give way to its parent.
    warms_up: bool = False
    niceness: int = 0


@dataclass(frozen=True, slots=True)
class Query:
    page: PageRequest
    login: Login | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)  # where they differ from the worker's
    language: str | None = None
    conditions: tuple[tuple[str, str], ...] = ()  # the headers that make the page's request conditional
    reports_progress: bool = False
    waits_for_room: bool = True
    wants_source: bool = False


@dataclass(frozen=True, slots=True)
class Notes:
    """What is known of a preview beside its fields. The service's cache stores these by their names."""

    sources: Mapping[str, str] = field(default_factory=dict)
    conditions: Sequence[tuple[str, str]] = ()
    image_fragments: Sequence[str] = ()  # those that would give the link another thumbnail
    hosts: Sequence[str] = ()  # that were asked
    rules: str = ""  # the digest of the site rules that it was made under


class Answer(NamedTuple):
    item: PreviewItem
    notes: Notes = Notes()


class Ready(NamedTuple):
    room: int  # how many links it takes at once


class Assignment(NamedTuple):
    number: int
    query: Query | None  # None gives the link up: what it has not asked for yet, it will not


class Progress(NamedTuple):
    """First the text, and then each picture as it comes."""

    number: int
    news: Answer | CandidateRecord


class Done(NamedTuple):
    number: int
    answer: Answer | None  # None if there was no room for it
