"""The links that a run was given, as tasks."""

from collections.abc import Iterator

from imgspider.arguments import Arguments
from imgspider.frontier.task import SITEMAP, Task
from imgspider.net.errand import Login
from imgspider.reasons import SetupError
from imgspider.url_list import read_links
from imgspider.urls import InvalidUrlError, origin_of, parse_link


def given_links(arguments: Arguments) -> list[str]:
    if arguments.url is None and arguments.urls_file is None:
        raise SetupError("Give a link with -a url=https://example.com, or a file of links with -a urls_file=links.csv.")
    return [*filter(None, [arguments.url]), *(read_links(arguments.urls_file) if arguments.urls_file else ())]


def seed(text: str, arguments: Arguments) -> tuple[Task, Login | None]:
    """The login stays out of the task, because tasks are stored."""
    try:
        link = parse_link(text)
    except InvalidUrlError as error:
        return Task(error.shown or "(blank)", problem=str(error)), None
    task = Task(link.url, shown=link.shown)
    if arguments.depth:
        task.url = link.url.partition("#")[0]
        task.site = task.key or 1
    return task, Login(origin_of(link.url), link.authorization) if link.authorization else None


def sitemap_tasks(task: Task) -> Iterator[Task]:
    for path in ("/robots.txt", "/sitemap.xml") if not task.problem else ():
        yield Task(origin_of(task.url) + path, 0, task.site, task.host, SITEMAP, sitemap_level=1)
