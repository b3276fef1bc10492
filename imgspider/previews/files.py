"""The preview of a link that is no page."""

import asyncio

from scrapy.http import Response

from imgspider.config.arguments import Images
from imgspider.downloader.body_reader import CUT
from imgspider.downloader.fetch import body_length, final_url, header
from imgspider.downloader.network import Network
from imgspider.extract import files
from imgspider.extract.html.links import Place
from imgspider.extract.page import Page
from imgspider.extract.site_files import iiif
from imgspider.extract.site_files.syndication import describe_feed
from imgspider.extract.sniff import FEED_FORMATS, IIIF, Kind, sniff
from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.card_layout import CardLayout
from imgspider.imaging.decode import not_an_image
from imgspider.imaging.plugins import plugin_format
from imgspider.imaging.size import probe_size
from imgspider.items import PreviewItem
from imgspider.previews.iiif import IiifClient
from imgspider.previews.link import Link, Preview
from imgspider.previews.media import RangeReader, can_read_media, read_media
from imgspider.previews.page_images import ImageFile
from imgspider.previews.parsed_page import ParsedPage
from imgspider.reasons import LinkError, Reason
from imgspider.storage.image_cache import ImageInfo


class FileReader:
    def __init__(self, network: Network, images: IiifClient) -> None:
        self._iiif = images
        self._network, self._config = network, network.config
        self._child_processes = asyncio.Semaphore(self._config.decode_threads)

    async def read(self, link: Link, item: PreviewItem, response: Response) -> Preview:
        url, page = final_url(response), Page()
        item.file_name = files.file_name(url, header(response.headers, "Content-Disposition"))
        item.format = sniff(response.body, header(response.headers, "Content-Type")).format
        item.byte_size = body_length(response)
        file, source = None, Source.EMBEDDED
        if item.kind is Kind.IMAGE:
            file, source = _image(item, response), Source.LINK
            page.layout = CardLayout.LARGE  # the picture is all that the link has to show
        elif item.kind is Kind.PDF:
            file = await self._pdf(item, page, response)
        elif item.kind in (Kind.AUDIO, Kind.VIDEO):
            file = await self._media(link, item, page, response)
        elif item.format == IIIF and (data := iiif.parse(response.body)):
            return await self._manifest(link, item, iiif.read_manifest(data, url), url)
        elif item.format in FEED_FORMATS:
            describe_feed(page, response.body, url)
        elif plugin_format(response.body):
            item.detail = not_an_image(response.body, "").detail
        page.candidates += [Candidate(url, source)] if file else []
        page.offer("title", item.file_name, "file name")
        return Preview(item, page, files={url: file} if file else {})

    async def _manifest(self, link: Link, item: PreviewItem, manifest: iiif.Manifest, url: str) -> Preview:
        """To a harvest it is a page that shows its canvases, and a collection one that links to its members."""
        images, has_all = await self._iiif.largest(link, manifest.images if link.harvests else manifest.images[:1])
        for place, image in enumerate(images):
            image.place = place
        page = Page(candidates=images)
        for name, value in (("title", manifest.label), ("description", manifest.summary), ("author", manifest.creator)):
            page.offer(name, value, "manifest")
        page.offer("title", item.file_name, "file name")
        parsed = ParsedPage(url, page, links=dict.fromkeys(manifest.members, Place.CONTENT))
        return Preview(item, page, parsed, missed=frozenset() if has_all else frozenset({"markup"}))

    async def _media(self, link: Link, item: PreviewItem, page: Page, response: Response) -> ImageFile | None:
        picture = files.describe_media(page, response.body)
        page.offer("page_type", item.kind, "file")
        if not (item.byte_size and item.format):  # a live stream, or a playlist
            return ImageFile(picture) if picture else None
        if can_read_media():
            file = RangeReader(self._network, final_url(response), link.context, response.body, item.byte_size)
            with_frame = not picture and item.kind is Kind.VIDEO and link.arguments.images is not Images.NONE
            async with self._child_processes:
                facts = await read_media(file, with_frame=with_frame)
            page.duration, picture = facts.duration, picture or facts.frame
        elif item.kind is Kind.VIDEO:
            item.detail = 'A frame and the duration need the media extra: pip install ".[media]"'
        return ImageFile(picture) if picture else None

    async def _pdf(self, item: PreviewItem, page: Page, response: Response) -> ImageFile | None:
        if CUT in response.flags or len(response.body) > self._config.max_pdf_bytes:
            item.truncated, item.detail = True, "The PDF is over IMGSPIDER_MAX_PDF_BYTES, so it was not opened."
            return None
        async with self._network.budget.working_on(len(response.body), is_heavy=True):
            picture = await asyncio.to_thread(files.describe_pdf, page, response.body)
        if not picture:
            item.detail = "The PDF's first page could not be drawn: it is damaged, locked or too slow to draw."
        return ImageFile(picture) if picture else None


def _image(item: PreviewItem, response: Response) -> ImageFile:
    info = ImageInfo(
        final_url=item.final_url, http_status=response.status, content_type=item.content_type, byte_size=item.byte_size
    )
    if CUT not in response.flags:
        return ImageFile(response.body, info)
    info.width, info.height = probe_size(response.body) or (None, None)
    detail = "The picture is over IMGSPIDER_MAX_IMAGE_BYTES or IMGSPIDER_MAX_PIXELS."
    return ImageFile(None, info.fail(LinkError(Reason.TOO_LARGE, detail)))
