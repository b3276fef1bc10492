"""The IMGSPIDER_* settings and the Scrapy settings that we rely on, validated once."""

import json
import os
import re
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, field_validator, model_validator
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from imgspider.config import values
from imgspider.config.arguments import Arguments
from imgspider.config.signing_key import SignatureAgent, read_agent, read_key
from imgspider.config.site_rules import read_site_rules
from imgspider.config.values import Keyword, Listed, Text, UserPath
from imgspider.extract.site_files.opt_outs import OptOut, robot_token
from imgspider.extract.site_rules.tables import SiteRules
from imgspider.imaging.decode import MAX_PIXELS
from imgspider.imaging.filters import Filters
from imgspider.imaging.size import Size
from imgspider.imaging.thumbnails import Frame
from imgspider.urls.address_policy import IpNetwork, parse_network
from imgspider.urls.parsing import domain_in

ASK_FOR_A_CONTACT = (
    "Sites such as Wikimedia's ask a bot for its operator's address, and may refuse it otherwise. "
    "Set IMGSPIDER_CONTACT to a web or e-mail address."
)
_MEGABYTE = 1024 * 1024
_FROM_JSON = BeforeValidator(lambda value: json.loads(value) if isinstance(value, str) else value)
_Side = Annotated[int, Field(ge=1, le=8000)]
_Domain = Annotated[str, BeforeValidator(lambda name: domain_in(name, with_www=True))]
_HeaderName = Annotated[str, Field(pattern=r"^[\w-]+$")]
_HeaderValue = Annotated[str, Field(pattern=r"^[^\r\n]*$")]
_Boxes = Annotated[dict[Annotated[str, Field(pattern=r"^[\w-]+$")], tuple[_Side, _Side]], _FROM_JSON]


class Config(BaseModel):
    """A setting's name is IMGSPIDER_ and the field's, unless it is one of Scrapy's."""

    model_config = ConfigDict(frozen=True, alias_generator=lambda name: f"IMGSPIDER_{name.upper()}")

    output: UserPath = None
    state: UserPath = None
    crawl_id: Text = None
    arguments: Annotated[dict[str, Any], _FROM_JSON] = {}
    guard_all_requests: Keyword[bool] = False
    allow_networks: Listed[tuple[Annotated[IpNetwork, BeforeValidator(parse_network)], ...]] = ()
    block_domains: Listed[frozenset[_Domain]] = frozenset()
    site_headers: Annotated[dict[_Domain, dict[_HeaderName, _HeaderValue]], _FROM_JSON] = {}
    site_rules: Annotated[SiteRules, PlainValidator(read_site_rules)] = SiteRules()
    contact: Text = None
    signing_key: Annotated[bytes | None, PlainValidator(read_key)] = Field(default=None, repr=False)
    signature_agent: Annotated[SignatureAgent | None, PlainValidator(read_agent)] = None
    proxy: Text = None
    opt_outs: Listed[frozenset[Keyword[OptOut]]] = frozenset(OptOut) - {OptOut.NOINDEX}
    oembed_providers: UserPath = None
    thumbnail_crop: Keyword[bool] = False
    keep_originals: Keyword[bool] = True
    summary: Keyword[bool] = True

    max_html_bytes: int = Field(default=2 * _MEGABYTE + _MEGABYTE // 2, ge=1024)
    max_image_bytes: int = Field(default=32 * _MEGABYTE, ge=1024)
    max_pdf_bytes: int = Field(default=16 * _MEGABYTE, ge=1024)
    max_pixels: int = Field(default=MAX_PIXELS, ge=1)
    link_timeout: float = Field(default=45, ge=0.1)
    max_wait: float = Field(default=120, ge=0)
    max_pause: float = Field(default=900, ge=0)
    outage_seconds: float = Field(default=60, ge=0)
    browser_sandbox: bool = True
    trap_pages: int = Field(default=100, ge=0)
    decode_threads: int = Field(default=2, ge=1)
    decode_processes: int = Field(default=min(8, os.cpu_count() or 1), ge=0)

    chromium: Text = None
    render_pages: int = Field(default=2, ge=1)
    render_timeout: float = Field(default=20, ge=0.1)

    lease_seconds: float = Field(default=30, ge=1)
    part_rows: int | None = Field(default=None, ge=1)

    serve_token: Text = None
    serve_token_file: UserPath = None
    serve_read_token: Text = None
    serve_composer: Keyword[bool] = True
    serve_store_bytes: int = Field(default=5 << 30, ge=1)
    serve_cors: Listed[tuple[str, ...]] = ()
    serve_public_url: Text = None
    serve_deadline: float = Field(default=8, ge=0.1)
    serve_max_active: int = Field(default=256, ge=1)
    serve_cache_size: int = Field(default=10_000, ge=1)
    serve_cache_seconds: float = Field(default=86_400, ge=0)
    serve_failure_seconds: float = Field(default=60, ge=0)

    redis_url: Text = Field(default=None, alias="REDIS_URL")
    job_folder: UserPath = Field(default=None, alias="JOBDIR")
    concurrency: int = Field(default=64, ge=0, alias="CONCURRENT_REQUESTS")
    concurrency_per_host: int = Field(default=8, ge=1, alias="CONCURRENT_REQUESTS_PER_DOMAIN")
    slots: Annotated[dict[str, dict[str, Any]], _FROM_JSON] = Field(default={}, alias="DOWNLOAD_SLOTS")
    download_timeout: float = Field(default=20, ge=0.01, alias="DOWNLOAD_TIMEOUT")
    download_delay: float = Field(default=0, ge=0, alias="DOWNLOAD_DELAY")
    max_redirects: int = Field(default=10, ge=0, alias="REDIRECT_MAX_TIMES")
    image_days: float = Field(default=90, ge=0, alias="IMAGES_EXPIRES")
    min_width: int = Field(default=0, ge=0, alias="IMAGES_MIN_WIDTH")
    min_height: int = Field(default=0, ge=0, alias="IMAGES_MIN_HEIGHT")
    boxes: _Boxes = Field(default={"preview": (400, 400)}, min_length=1, alias="IMAGES_THUMBS")
    robots_agent: Text = Field(default=None, alias="ROBOTSTXT_USER_AGENT")
    user_agent: Text = Field(default=None, alias="USER_AGENT")

    @field_validator("proxy")
    @classmethod
    def _check_proxy(cls, value: str | None) -> str | None:
        if value and not re.fullmatch(r"http://(?:[^/]+@)?[^/@:]+(?::\d{1,5})?/?", value):
            raise ValueError("expected http://[user:password@]host:port")
        return value

    @field_validator("contact")
    @classmethod
    def _check_contact(cls, value: str | None) -> str | None:
        if value and not re.fullmatch(r"(?=.*[.@])(?:(?![()\\])[!-~]){4,200}", value := value.strip().strip("<>")):
            raise ValueError("expected one web or e-mail address, in ASCII and without brackets")
        return value

    @model_validator(mode="after")
    def _check_key_has_an_agent(self) -> Self:
        if bool(self.signing_key) != bool(self.signature_agent):
            raise ValueError("IMGSPIDER_SIGNING_KEY and IMGSPIDER_SIGNATURE_AGENT are needed together")
        return self

    @field_validator("serve_public_url")
    @classmethod
    def _check_public_url(cls, value: str | None) -> str | None:
        if value and not re.fullmatch(r"https?://[^/\s?#]+[^\s?#]*", value := value.strip()):
            raise ValueError("expected an address with its scheme, such as https://previews.example.com")
        return value

    @field_validator("concurrency")
    @classmethod
    def _zero_is_no_limit(cls, value: int) -> int:
        return value or 10_000

    @model_validator(mode="after")
    def _check_whole_image_is_kept(self) -> Self:
        if self.thumbnail_crop and not self.keep_originals:
            raise ValueError(
                "IMGSPIDER_THUMBNAIL_CROP needs IMGSPIDER_KEEP_ORIGINALS, since a crop cannot be matched with its "
                "picture later. Crop with `imgspider export --resize-mode center_crop`"
            )
        return self

    @classmethod
    def parse(cls, settings: BaseSettings, *, strict: bool = False) -> Self:
        known = [str(each.alias) for each in cls.model_fields.values()]
        for name in map(str, settings):
            # A stray variable in the environment is let be, unless a slip there could leave a service open.
            typed = strict or (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]
            if typed and name.startswith("IMGSPIDER_") and name not in known:
                raise values.unknown("setting", name, (each for each in known if each.startswith("IMGSPIDER_")))
        given = {name: settings[name] for name in known if settings[name] not in (None, {})}
        with values.validating(given):
            return cls.model_validate(given)

    @property
    def frames(self) -> dict[str, Frame]:
        return {name: Frame(Size(*box), self.thumbnail_crop) for name, box in self.boxes.items()}

    @property
    def agent_with_contact(self) -> str:
        agent = self.user_agent or ""
        if not self.contact or self.contact in agent:
            return agent
        contact = "+" * self.contact.startswith("http") + self.contact
        return f"{agent[:-1]}; {contact})" if agent.endswith(")") else f"{agent} ({contact})"

    @property
    def is_reachable(self) -> bool:
        """Whether a site's operator can tell whom to write to."""
        return bool(self.contact or re.search(r"@|https?://", self.user_agent or ""))

    @property
    def robot_name(self) -> str:
        return robot_token(self.robots_agent or self.user_agent or "imgspider")

    def concurrency_of(self, slot: str) -> int:
        """DOWNLOAD_SLOTS names a host without its port."""
        own = self.slots.get(slot) or self.slots.get(slot.rpartition(":")[0]) or {}
        return int(own.get("concurrency") or self.concurrency_per_host)

    def filters(self, arguments: Arguments) -> Filters:
        return Filters(arguments.min_area, arguments.min_side, arguments.max_aspect, self.min_width, self.min_height)
