"""Whether a site lets its content be trained on, by Content-Signal and Content-Usage in a header or robots.txt."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from urllib.parse import unquote

HEADERS = ("Content-Signal", "Content-Usage")
# The narrowest first. The last three are the wider categories of the IETF's drafts, which hold training.
_CATEGORIES = (("train-genai",), ("ai-train", "train-ai"), ("ai",), ("tdm", "bots", "all"))
_PREFERENCE = re.compile(r"""([\w-]+)\s*=\s*["']?(y|n)(?:es|o)?\b""")
_LINE = re.compile(
    r"^[ \t\ufeff]*(user[- ]?agent|content-signal|content-usage|allow|disallow)[ \t]*:([^\r\n#]*)", re.I | re.M
)
_MOST_RULES = 1000


def allows_training(values: Iterable[str]) -> bool | None:
    """None where nothing is said. Of two statements about one thing, the refusal counts."""
    said = [pair for value in values for pair in _PREFERENCE.findall(value.lower())]
    generative, *wider = ({answer for name, answer in said if name in names} for names in _CATEGORIES)
    answers = generative & {"n"} or next((each for each in wider if each), set())
    return "n" not in answers if answers else None


class UsageRules:
    """The lines of robots.txt that are for this robot. As with its other rules, the longest path wins."""

    def __init__(self, text: str, robot: str) -> None:
        groups = list(_groups(text.replace("\r", "\n")))
        # A group of our own that says nothing of usage does not lift what the site asks of everyone.
        by_agent = ([line for agents, lines in groups if name in agents for line in lines] for name in (robot, "*"))
        self._rules = [_rule(line) for line in next(filter(None, by_agent), [])[:_MOST_RULES]]

    def forbid_training(self, path: str) -> bool:
        said = [(len(place), allowed) for place, allowed in self._rules if allowed is not None and matches(place, path)]
        return bool(said) and not min(said, key=lambda each: (-each[0], each[1]))[1]


def _groups(text: str) -> Iterator[tuple[set[str], list[str]]]:
    agents, lines, has_rules = {"*"}, list[str](), True
    for name, value in _LINE.findall(text):
        if not name.lower().startswith("user"):
            lines += [value.strip()] * name.lower().startswith("content")
            has_rules = True
            continue
        if has_rules:
            yield agents, lines
            agents, lines, has_rules = set(), [], False
        agents.add(re.split(r"[\s/;(]", value.strip().lower())[0])
    yield agents, lines


def _rule(line: str) -> tuple[str, bool | None]:
    place, *rest = line.split(None, 1) if line.startswith(("/", "*")) else ("", line)
    return place, allows_training(rest)


def matches(pattern: str, path: str) -> bool:
    """As in robots.txt: a prefix, with * and a closing $."""
    glob = re.sub(r"[?\[]", r"[\g<0>]", unquote(pattern[:500]))
    return fnmatchcase(unquote(path), glob[:-1] if glob.endswith("$") else glob + "*")
