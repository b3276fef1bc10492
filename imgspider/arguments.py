"""The spider's arguments, validated once."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any, Self

from imgspider import values
from imgspider.imaging.filters import Filters
from imgspider.imaging.pickers import Picker
from imgspider.reasons import SetupError


class Order(StrEnum):
    YIELD = "yield"
    DEEP = "deep"
    BREADTH = "breadth"
    DEPTH = "depth"


class Scope(StrEnum):
    HOST = "host"
    DOMAIN = "domain"
    ANY = "any"


class Images(StrEnum):
    ALL = "all"
    BEST = "best"
    NONE = "none"


class Render(StrEnum):
    AUTO = "auto"
    ALWAYS = "always"
    NEVER = "never"


def _argument(default: object, parse: Callable[[object], object]) -> Any:
    return field(default=default, metadata={"parse": parse})


@dataclass(frozen=True, slots=True)
class Arguments:
    url: str | None = _argument(None, values.text)
    urls_file: str | None = _argument(None, values.text)
    depth: int = _argument(0, values.whole(0))
    max_pages: int | None = _argument(None, values.whole(1))
    order: Order = _argument(Order.YIELD, values.choice(Order))
    scope: Scope = _argument(Scope.HOST, values.choice(Scope))
    allow: re.Pattern[str] | None = _argument(None, values.pattern)
    deny: re.Pattern[str] | None = _argument(None, values.pattern)
    sitemaps: bool = _argument(False, values.flag)
    images: Images = _argument(Images.ALL, values.choice(Images))
    max_images: int | None = _argument(None, values.whole(0))
    min_area: int = _argument(5000, values.whole(0))
    min_side: int = _argument(0, values.whole(0))
    max_aspect: float = _argument(3, values.number(1))
    picker: Picker = _argument(Picker.SMART, values.choice(Picker))
    render: Render = _argument(Render.AUTO, values.choice(Render))

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Self:
        parsers = {each.name: each.metadata["parse"] for each in fields(cls)}
        parsed = {}
        for name, value in given.items():
            if name not in parsers:
                raise values.unknown("argument", name, parsers)
            if value is not None:
                parsed[name] = values.read(name, value, parsers[name])
        arguments = cls(**parsed)
        if arguments.sitemaps and not arguments.depth:
            raise SetupError("sitemaps=true needs depth=1 or more: a sitemap's pages are one hop from the seed.")
        return arguments

    @property
    def filters(self) -> Filters:
        return Filters(self.min_area, self.min_side, self.max_aspect)

    @property
    def candidate_limit(self) -> int:
        return self.max_images if self.max_images is not None else 1000 if self.depth else 20
