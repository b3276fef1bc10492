"""What our components pass to each other through a request."""

from typing import ClassVar, Self

from scrapy import Request

META_PREFIX = "imgspider."


class InMeta:
    """Travels in `request.meta`, under a key that is no user's."""

    __slots__ = ()
    META_KEY: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.META_KEY = META_PREFIX + cls.__name__

    @classmethod
    def carried_by(cls, request: Request | None) -> Self | None:
        return request.meta.get(cls.META_KEY) if request else None

    def attach_to(self, request: Request) -> Request:
        request.meta[self.META_KEY] = self
        return request
