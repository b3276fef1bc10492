"""What a caller may say of a saved link."""

from collections.abc import Iterable
from typing import Annotated, Literal

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from imgspider.extract.page import TEXT_LIMITS
from imgspider.imaging.kinds import PictureKind
from imgspider.service.replies import RefusalError, json_body
from imgspider.urls.parsing import MAX_URL_LENGTH

_Address = Annotated[str | None, Field(max_length=MAX_URL_LENGTH)]
_Word = Annotated[str | None, Field(max_length=100)]
_Count = Annotated[int | None, Field(ge=1, le=10**15)]
_Share = Annotated[float, Field(ge=0, le=1)]
TEXTS = ("title", "description", "site_name", "kind")


class Facts(BaseModel):
    """Of the page. The names are a preview's."""

    final_url: Annotated[str | None, Field(pattern="^https?://", max_length=MAX_URL_LENGTH)] = None
    page_type: _Word = None
    language: _Word = None
    price: _Word = None
    currency: _Word = None
    duration: _Count = None
    format: _Word = None
    byte_size: _Count = None
    sensitive: bool | None = None
    icon_path: _Address = None
    embed_html: Annotated[str | None, Field(pattern='^<iframe src="https://', max_length=2 * MAX_URL_LENGTH)] = None
    embed_width: _Count = None
    embed_height: _Count = None


class Picture(BaseModel):
    layout: Literal["large", "small"] | None = None
    thumbnail_width: _Count = None
    thumbnail_height: _Count = None
    thumbnail_alt: Annotated[str | None, Field(max_length=TEXT_LIMITS["alt"])] = None
    thumbnail_placeholder: _Word = None
    thumbnail_color: _Word = None
    thumbnail_kind: PictureKind | None = None
    thumbnail_focus: tuple[_Share, _Share] | None = None


class LinkFields(Facts, Picture):
    url: _Address = None
    title: Annotated[str | None, Field(max_length=TEXT_LIMITS["title"])] = None
    description: Annotated[str | None, Field(max_length=TEXT_LIMITS["description"])] = None
    site_name: Annotated[str | None, Field(max_length=TEXT_LIMITS["site_name"])] = None
    kind: Annotated[str | None, Field(max_length=20)] = None
    image_url: _Address = None
    thumbnail_path: _Address = None
    was: dict[Literal["title", "description", "site_name"], str | None] = {}

    @classmethod
    async def of(cls, request: web.Request) -> "LinkFields":
        try:
            return cls.model_validate(await json_body(request))
        except ValidationError as error:
            first = error.errors()[0]
            raise RefusalError(400, f"{first['loc'][0]}: {first['msg']}.") from None

    def given(self, names: Iterable[str]) -> dict[str, object]:
        """Those of some fields that the caller sent."""
        return self.model_dump(mode="json", include=self.model_fields_set & set(names))
