"""A discussion's first post: who wrote it, when, and what it says."""

import re

from selectolax.lexbor import LexborNode

from imgspider.extract.fields.dates import parse_date
from imgspider.extract.html.document import item_value, text_of
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.regions import FURNITURE, Region, label_of
from imgspider.extract.html.text import shorten

# One post, in the markup of the forum engines and in schema.org's.
_POSTS = (
    "[itemtype*=Question], [itemtype*=DiscussionForumPosting], article.message, .crawler-post, .topic-post, .post, "
    "[id^=post_], [id^=post-], .postbit, .post_block, tr:has(> td > .postauthor), .postcontainer, .post_wrapper, "
    ".bbp-body, .ipsComment, .ItemDiscussion, "
    ".lia-message-view-wrapper, .forum-post, .author-content, [data-author], [author]"
)
_NAMES = (
    "[class*=username i], [class*=user-name i], [class*=author-name i], "
    "[class*=author_name i], [class*=authorname i], .creator a, a.author, li.author, .postauthor, a[class$=user]"
)
_LIKELY_NAMES = (
    "[class*=poster] a, [class*=author] a, a[href*='/member'], a[href*='/user'], a[href*='/u/'], a[href*='profile']"
)
_DATES = "time, [datetime], [itemprop^=date], [class*=date i], [class*=time i], .author, .keyinfo"
_BODIES = (
    "[itemprop=text], [itemprop=articleBody], .bbWrapper, .post_body, .postbody .content, .cooked, .bbp-topic-content, "
    ".bbp-reply-content, .postcontent, .post-content, .post_inner, .Message"
)
_NOT_POSTED = re.compile(r"join|regist|since|edit|modif|updat|last|birth", re.I)
_NO_NAME = re.compile(
    r"(?:view |send |find )?(?:profile|pm|posts?|quote|reply|message|follow|website|offline|online|op)|[\d\W]*", re.I
)
# They stand in for an avatar.
_INITIALS = re.compile("[A-Z]{1,2}")
_NUMERIC_DATE = re.compile(r"(?<![\d/.-])(\d\d?)[/.-](\d\d?)[/.-](\d\d|\d{4})(?![\d/-])")


def _posts(page: Layout) -> list[LexborNode]:
    """A sidebar of latest posts has the same markup."""
    if "posts" not in page.memo:
        nodes = (
            node for node in dict.fromkeys(page.document.tree.css(_POSTS)[:60]) if node.tag not in ("body", "html")
        )
        own = (node for node in nodes if not page.regions(node) & (FURNITURE | Region.TEASER))
        page.memo["posts"] = [named] if (named := named_post(page)) else list(own)
    posts: list[LexborNode] = page.memo["posts"]
    return posts


def named_post(page: Layout) -> LexborNode | None:
    return page.document.tree.css_first(page.rule.first_post.css) if page.rule and page.rule.first_post else None


def starter(page: Layout) -> str | None:
    for post in _posts(page)[:4]:
        if name := post.attrs.get("data-author") or post.attrs.get("author"):
            return name
        for selector in ("[itemprop=author] [itemprop=name]", _NAMES, _LIKELY_NAMES):
            for node in post.css(selector)[:12]:
                text = item_value(node) or ""
                if (
                    len(text) <= 40
                    and not _INITIALS.fullmatch(text)
                    and not _NO_NAME.fullmatch(text)
                    and not (node.tag != "a" and len(node.css("a")) > 1)
                ):
                    return text_of(link) or text if (link := node.css_first("a")) else text
    return None


def started_at(page: Layout) -> str | None:
    for post in _posts(page)[:4]:
        for node in (post.parent if post.tag == "td" and post.parent else post).css(_DATES)[:20]:
            shown = node.attrs.get("content") or node.attrs.get("datetime") or node.attrs.get("title") or ""
            lead_in = _lead_in(node)
            about = f"{label_of(node.attributes)} {node.attrs.get('itemprop')} {lead_in} {text_of(node)[:12]}"
            for text in () if _NOT_POSTED.search(about) else (shown.split(" ")[0], shown, text_of(node)[:80]):
                if found := _posted(page, text):
                    return found
    return None


def _lead_in(node: LexborNode) -> str:
    """The label before a date, as in "Joined: 2010", whether it is bare text or in an element of its own."""
    before = node.prev
    while before and not before.text().strip():
        before = before.prev
    if not before and node.parent and node.parent.tag == "dd":
        return _lead_in(node.parent)
    label = before.text().strip() if before else ""
    return label if len(label) <= 24 and not re.search(r"\d{4}", label) else ""


def _posted(page: Layout, text: str) -> str | None:
    """The thread's other dates, or its twelve-hour clock, settle whether 9/6/16 is in September."""
    if not (numeric := _NUMERIC_DATE.search(text)) or re.match(r"\s*\d{4}-", text):
        return parse_date(text, page.language)
    pairs = [
        (int(each[1]), int(each[2]))
        for node in page.document.tree.css(_DATES)[:100]
        for each in _NUMERIC_DATE.finditer(node.text()[:200])
    ]
    first, second, year = numeric.groups()
    if any(one > 12 for one, _ in pairs) or "." in numeric[0]:
        first, second = second, first
    elif not (any(other > 12 for _, other in pairs) or re.search(r"\d ?[ap]\.?m\b", text, re.I) or first == second):
        return None
    return parse_date(f"{('20' + year)[-4:]}-{first}-{second}")


def opening_post(page: Layout) -> str | None:
    bodies = (body for post in _posts(page)[:4] if (body := post.css_first(_BODIES)))
    return next((shorten(text, 300) for body in bodies if (text := text_of(body))), None)
