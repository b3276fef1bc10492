"""The HTTP server. It holds the cache and does no crawling, so a cached answer never waits for a page."""

import asyncio
import contextlib
import gc
import logging
import signal
import socket
import sys
from collections.abc import Mapping
from functools import partial
from ipaddress import ip_address

import uvloop
from aiohttp import web
from scrapy.settings import Settings

from imgspider.config.arguments import CRAWL_ARGUMENTS, Arguments
from imgspider.config.model import ASK_FOR_A_CONTACT, Config
from imgspider.downloader.signatures import Signer
from imgspider.lookup.pool import Pool
from imgspider.lookup.protocol import Setup
from imgspider.reasons import SetupError
from imgspider.runner import raise_file_limit
from imgspider.service.cache import Cache
from imgspider.service.client_routes import ClientRoutes
from imgspider.service.composer.routes import ComposerRoutes
from imgspider.service.composer.saved_links import SavedLinks
from imgspider.service.image_routes import image_routes
from imgspider.service.logs import configure_log
from imgspider.service.lookups import Lookups
from imgspider.service.metrics import Metrics
from imgspider.service.middleware import add_middleware
from imgspider.service.preview_routes import PreviewRoutes
from imgspider.service.redis_cache import RedisCache
from imgspider.service.served_images import ServedImages
from imgspider.service.settings import service_settings
from imgspider.service.site_routes import site_routes
from imgspider.service.slow_clients import KEEPALIVE_SECONDS, SlowClients
from imgspider.service.takedowns import CACHE_FILE, LINKS_FILE
from imgspider.service.tokens import Tokens
from imgspider.storage.image_store import ServedImageStore
from imgspider.storage.locations import Location
from imgspider.urls.message import LONGEST_MESSAGE
from imgspider.urls.parsing import MAX_URL_LENGTH

logger = logging.getLogger(__name__)

_MOST_BODY_BYTES = 12 * LONGEST_MESSAGE + 1000  # JSON may take twelve bytes for one character


def serve(given: Mapping[str, str], arguments: Mapping[str, str], host: str, port: int, workers: int) -> int:
    if crawl_only := CRAWL_ARGUMENTS.intersection(arguments):
        raise SetupError(f"-a {min(crawl_only)} is for crawls; the service takes its links from callers.")
    settings = service_settings(given)
    parsed = Arguments.parse(Config.parse(settings).arguments | dict(arguments))
    if parsed.cookies:
        raise SetupError("-a cookies is not for the service, whose cache would show your pages to every caller.")
    configure_log(settings)
    raise_file_limit()
    gc.freeze()
    sys.setswitchinterval(0.001)  # the threads that resize and sweep must give way quickly
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise SetupError(f"Cannot listen on {host}:{port}: {getattr(error, 'strerror', error)}.") from None
    # The server's cached answers come before its workers' work.
    setup = Setup(partial(service_settings, given), arguments, ServedImageStore, warms_up=True, niceness=5)
    uvloop.run(_run(settings, parsed, listener, Pool(setup), workers))
    return 0


def routes(
    config: Config, lookups: Lookups, links: SavedLinks | None, pictures: ServedImages, workers: Pool, metrics: Metrics
) -> list[web.RouteDef]:
    return [
        *PreviewRoutes(lookups, config).routes(),
        *ClientRoutes(lookups, pictures, config).routes(),
        *image_routes(pictures, metrics),
        *(ComposerRoutes(lookups, links, pictures).routes() if links else ()),
        *site_routes(workers, metrics, Signer(config), has_composer=bool(links)),
    ]


async def _run(settings: Settings, arguments: Arguments, listener: socket.socket, workers: Pool, count: int) -> None:
    config, metrics, stopping = Config.parse(settings), Metrics(), asyncio.Event()
    assert config.output
    tokens, (host, port) = Tokens(config), listener.getsockname()[:2]
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with contextlib.AsyncExitStack() as stack:
        path, size = config.output / CACHE_FILE, config.serve_cache_size
        cache = RedisCache(path, size, config.redis_url) if config.redis_url else Cache(path, size)
        stack.push_async_callback(cache.close)
        if links := SavedLinks(config.output / LINKS_FILE) if config.serve_composer else None:
            stack.callback(links.close)
        pictures = ServedImages(Location.of(settings["IMAGES_STORE"], settings), config)
        stack.push_async_callback(workers.stop)
        await workers.start(count)
        lookups = Lookups(config, arguments, workers, cache, pictures, metrics)
        app = web.Application(client_max_size=_MOST_BODY_BYTES)
        add_middleware(app, config, tokens, metrics, on_loopback := ip_address(host).is_loopback)
        app.middlewares.append((slow_clients := SlowClients(config.serve_deadline + 2)).middleware)
        app.add_routes(routes(config, lookups, links, pictures, workers, metrics))
        # No access log: the links that people paste may hold passwords.
        runner = web.AppRunner(
            app,
            access_log=None,
            shutdown_timeout=3 * config.serve_deadline + 2,
            max_line_size=4 * MAX_URL_LENGTH,
            keepalive_timeout=KEEPALIVE_SECONDS,
            lingering_time=2,
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        assert runner.server
        accept = partial(slow_clients.connection_for, runner.server)
        stack.callback((await asyncio.get_running_loop().create_server(accept, sock=listener, backlog=1024)).close)
        stack.callback(asyncio.create_task(pictures.keep_within_limit()).cancel)
        if not (on_loopback or tokens.required):
            logger.warning("Anyone who can reach %s can use this service; set IMGSPIDER_SERVE_TOKEN.", host)
        print(f"imgspider is listening on http://{f'[{host}]' if ':' in host else host}:{port}/", file=sys.stderr)
        if not config.is_reachable:
            logger.warning(ASK_FOR_A_CONTACT)
        await stopping.wait()
