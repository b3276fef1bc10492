"""One link on its way from the scheduler, through the spider, to the last pipeline."""

import asyncio
from dataclasses import dataclass, field

from imgspider.arguments import Arguments
from imgspider.extract.page import Page
from imgspider.frontier.looks import Look
from imgspider.frontier.task import Task
from imgspider.imaging.candidates import Candidate
from imgspider.items import ImageItem, PreviewItem
from imgspider.net.errand import Errand
from imgspider.reasons import LinkError


@dataclass(eq=False, slots=True)
class Visit:
    task: Task
    arguments: Arguments
    errand: Errand
    # Set for a look-up that stands alone, outside the crawl's queue and memory. Resolved when it is done.
    answered: asyncio.Future[None] | None = None
    # A failure that is known without asking.
    foregone: LinkError | None = None

    # From the spider.
    preview: PreviewItem | None = None
    page: Page = field(default_factory=Page)
    contenders: list[Candidate] = field(default_factory=list)
    linked_pictures: list[Candidate] = field(default_factory=list)
    images: list[tuple[ImageItem, Candidate]] = field(default_factory=list)
    bodies: dict[str, bytes] = field(default_factory=dict)  # image files that are here already
    opted_out: LinkError | None = None
    reserves_tdm: bool | None = None  # what the page itself says, which overrides its site
    links: list[int] = field(default_factory=list)
    found: list[Task] = field(default_factory=list)
    unwritten: int = 0

    # From the image pipeline.
    looking: asyncio.Task[None] | None = None
    looks: dict[str, Look] = field(default_factory=dict)
    abandoned: bool = False

    @property
    def alone(self) -> bool:
        return self.answered is not None
