"""What kind of page this is. Each source casts weighted votes, so that sources which agree outweigh one that errs."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from enum import StrEnum

from imgspider.extract.fields.names import ACCOUNT
from imgspider.extract.fields.offers import has_buy_button, shown_prices
from imgspider.extract.fields.rules import Found
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.linked_data import type_of
from imgspider.urls.parsing import hostname_of, path_of, without_noise


class PageType(StrEnum):
    ARTICLE = "article"
    PRODUCT = "product"
    RECIPE = "recipe"
    VIDEO = "video"
    AUDIO = "audio"
    EVENT = "event"
    DISCUSSION = "discussion"
    POST = "post"
    PROFILE = "profile"
    CODE = "code"
    LISTING = "listing"
    HOME = "home"


Votes = Iterator[tuple[PageType, float]]
Table = tuple[tuple[re.Pattern[str], PageType, float], ...]

_LEAST_VOTES = 2
# With this many, and no rival near, the page's body need not be searched.
_SETTLED = 5


def _table(*rows: tuple[str, PageType, float]) -> Table:
    return tuple((re.compile(pattern, re.I), kind, weight) for pattern, kind, weight in rows)


# Plug-ins declare every page an Article, and every page with a clip a VideoObject, so those say little.
_SCHEMA_TYPES = _table(
    (r"\bRecipe\b", PageType.RECIPE, 9),
    (r"DiscussionForumPosting|QAPage", PageType.DISCUSSION, 7),
    (r"\b(?:Individual)?Product(?:Group|Model)?\b|\b(?:Vehicle|Car)\b", PageType.PRODUCT, 5),
    (r"\bBook\b|(?:Software|Mobile|Web)Application|VideoGame\b", PageType.PRODUCT, 3),
    (r"(?<!Broadcast)(?<!Publication)Event\b|Festival", PageType.EVENT, 5),
    (r"NewsArticle|ScholarlyArticle|LiveBlog|\bReport\b", PageType.ARTICLE, 5),
    (r"Article|BlogPosting", PageType.ARTICLE, 2),
    (r"SocialMediaPosting", PageType.POST, 5),
    (r"Podcast(?:Episode|Series)|Music(?:Recording|Album|Playlist)|RadioEpisode|Audiobook", PageType.AUDIO, 6),
    (r"\bMovie\b|TV(?:Episode|Series)", PageType.VIDEO, 4),
    (r"VideoObject", PageType.VIDEO, 2),
    (r"AudioObject", PageType.AUDIO, 2),
    (r"ProfilePage", PageType.PROFILE, 6),
    (r"SoftwareSourceCode", PageType.CODE, 4),
    (r"CollectionPage|SearchResultsPage|OfferCatalog", PageType.LISTING, 4.5),
)
_OPEN_GRAPH_TYPES = _table(
    (r"product\.group|category|collection", PageType.LISTING, 5),
    (r"product|[:.]item$|^books?\b", PageType.PRODUCT, 4.5),
    (r"^video", PageType.VIDEO, 4),
    (r"^(?:music|audio|podcast)|:(?:sound|song|track|episode)", PageType.AUDIO, 5),
    (r"recipe", PageType.RECIPE, 4),
    (r"event", PageType.EVENT, 4),
    (r"profile", PageType.PROFILE, 4),
    (r"[:.](?:photo|pin|post)$", PageType.POST, 4),
    (r"^(?:og:)?article", PageType.ARTICLE, 2),
)
_GENERATORS = _table(
    (
        r"discourse|phpbb|vbulletin|mybb|ubb\.threads|flarum|nodebb|vanilla|invision|simple machines",
        PageType.DISCUSSION,
        3,
    ),
    (r"rustdoc|gitea|forgejo|cgit|doxygen", PageType.CODE, 3),
)
_ADDRESSES = _table(
    (
        r"/threads?[/-].|/t/[^/]+/\d|/topic/.|view(?:topic|thread)|show(?:thread|topic)|[?&]topic=\d|/questions/\d"
        r"|/r/\w+/comments/|/(?:issues|discussions?|pull|merge_requests)/\d|/[tm]d?-p/\d",
        PageType.DISCUSSION,
        5,
    ),
    (r"^(?:forums?|community|discuss)\.|/(?:forums?|community|boards?)/.|/post/\d+/?$", PageType.DISCUSSION, 1.9),
    (
        r"/(?:products?|produkte?|produits?|productos?|produtos?|itm|dp|ip|pd|deal|listing)/[^/]|/p/[^/]+/.",
        PageType.PRODUCT,
        1.5,
    ),
    (r"/watch\b|/videos?/.|/(?:shorts|talks|clips?)/.", PageType.VIDEO, 1.5),
    (r"/(?:episodes?|podcasts?|tracks?|albums?)/.", PageType.AUDIO, 1),
    (r"/events?/[^/]|/e/.+\d{6}", PageType.EVENT, 1.5),
    (r"/status(?:es)?/\d|/@[\w.@-]+/\d{6}|/profile/[^/]+/post/|/photos/[^/]+/\d{6}|/pin/\d", PageType.POST, 5),
    (r"/forum\.php(?:\?s=\w+)?$|/forums?/index\.php$", PageType.LISTING, 6),
    (rf"^[^/]+/(?:@|(?:users?|u|people|members?|profile|authors?|in)/){ACCOUNT}/?$", PageType.PROFILE, 3.5),
    (r"/(?:blob|tree|commit)/[\w.-]+|/(?:packages?|crates|gems)/[^/]", PageType.CODE, 2),
    (
        r"/(?:categor(?:y|ies)|product-category|collections|tags?|c|kategorie)/(?!.*(?:/products?/|\d{5}|-.*-.*-))"
        r"|/search\b|/page/\d+/?$|[?&](?:q|s|query)=|viewforum|forumdisplay"
        r"|^[^/]+(?:/[a-z]{2})?/(?:blog|news|events|shop|store|products|recipes|forums?|jobs|videos)(?:/[a-z]{2})?/?$",
        PageType.LISTING,
        3.5,
    ),
    (r"/(?:19|20)\d\d/\d\d/.+-|/(?:blog|news|articles?|posts?)/[^/]+-", PageType.ARTICLE, 1.5),
)
_HOME_ADDRESS = re.compile(
    r"/(?:[a-z]{2}(?:[-_][a-z]{2})?(?:/|$)){0,2}(?:(?:index|default)\.\w{3,4}|home/?)?(?:\?(?:lang|hl|ref)=[^&]*)?",
    re.I,
)
# One page has one of these; a page that declares several lists them.
_LISTED = (PageType.PRODUCT, PageType.EVENT, PageType.RECIPE, PageType.ARTICLE, PageType.VIDEO)


def _first_match(table: Table, text: str) -> Votes:
    yield from next(([(kind, weight)] for pattern, kind, weight in table if pattern.search(text)), ())


def _schema_votes(page: Layout, items: list[tuple[str, str]]) -> Votes:
    """`items` are types and names. A story may mention a product or an event; then that is not named like the page."""
    found: dict[PageType, list[tuple[float, str]]] = {}
    for types, name in items:
        for kind, weight in _first_match(_SCHEMA_TYPES, types):
            found.setdefault(kind, []).append((weight, name))
    for kind, declared in found.items():
        weight, names = max(weight for weight, _ in declared), {name for _, name in declared}
        if kind not in _LISTED or any(map(page.is_subject, names)):
            yield kind, weight
        elif len(names) >= 3 or (len(declared) >= 4 and not any(names)):
            yield PageType.LISTING, 3.5
        else:
            yield kind, weight if kind in (PageType.RECIPE, PageType.ARTICLE) else weight * 0.6


def _json_ld(page: Layout) -> Votes:
    data = page.document.linked_data
    named = ((type_of(node), data.texts(node, "headline") + data.texts(node, "name")) for node in data.nodes[:60])
    yield from _schema_votes(page, [(types, names[0] if names else "") for types, names in named if types])
    if any(len(data.values(node, "itemListElement")) >= 4 for node in data.of_type("ItemList")):
        yield PageType.LISTING, 1.9


def _microdata(page: Layout) -> Votes:
    return ((kind, 0.8 * weight) for kind, weight in _schema_votes(page, page.document.item_scopes))


def _meta_tags(page: Layout) -> Votes:
    meta = page.document.meta
    yield from _first_match(_OPEN_GRAPH_TYPES, meta("og:type") or "")
    yield from _first_match(_GENERATORS, meta("generator") or "")
    if meta("product:price:amount", "og:price:amount", "og:price"):
        yield PageType.PRODUCT, 3
    if meta("article:published_time", "citation_title"):
        yield PageType.ARTICLE, 1
    if meta("og:video", "og:video:url", "twitter:player"):
        yield PageType.VIDEO, 1
    if meta("og:audio", "og:audio:url"):
        yield PageType.AUDIO, 2.5
    if meta("go-import"):
        yield PageType.CODE, 3


def _address(page: Layout) -> Votes:
    url = page.document.url
    address = hostname_of(url) + "/" + url.split("/", 3)[3]
    return ((kind, weight) for pattern, kind, weight in _ADDRESSES if pattern.search(address))


def _body(page: Layout) -> Votes:
    tree = page.document.tree
    if tree.css_first(
        ".bbp-reply-content, .postbody, .post_body, article.message, .crawler-post, .ipsComment, .postbit"
    ):
        yield PageType.DISCUSSION, 1.9
    if len(tree.css("[id^=post][class*=post] [class*=author]")[:50]) >= 3:
        yield PageType.DISCUSSION, 1.5
    members = tree.css("a[href*='/u/'], a[href*='/user/']")[:20] if "/post/" in page.document.url else ()
    if any(re.search(f"/u(?:ser)?/{ACCOUNT}", link.attrs.get("href") or "") for link in members):
        yield PageType.DISCUSSION, 1.5
    prices = shown_prices(page)
    if len({each.amount for each in prices if each.is_listed}) >= 5 and all(each.is_listed for each in prices[:3]):
        yield PageType.LISTING, 3
    elif own := [each for each in prices if not each.is_listed]:
        is_beside_headline = len(own) <= 4 and min(each.distance for each in own) <= 2
        yield PageType.PRODUCT, 3.5 if has_buy_button(page) else 2 if is_beside_headline else 1
    cards = tree.tags("article")[:12]
    if len(cards) >= 5 and sum(map(page.is_in_teaser, cards)) >= 5 and _prose_length(page) < 1200:
        yield PageType.LISTING, 2.5


def _recipe_card(page: Layout) -> Votes:
    """A list of ingredients with steps or times. A jar's ingredients have neither."""
    tree = page.document.tree
    if tree.css_first("[class*=ingredient]"):
        has_steps = tree.css_first(
            "[class*=recipe]:is([class*=instruction], [class*=step], [class*=direction]), [itemprop=recipeInstructions]"
        )
        yield PageType.RECIPE, 6.5 if has_steps else 1.9
    if re.search(r"/(?:recipes?|recettes?|rezepte?|recetas?|ricett[ae])/[^/]", page.document.url):
        yield PageType.RECIPE, 1.9


def _prose(page: Layout) -> Votes:
    if (
        page.headline
        and _prose_length(page) >= 1500
        and page.document.tree.css_first("time, [rel~=author], [class*=byline]")
    ):
        yield PageType.ARTICLE, 2


def _prose_length(page: Layout) -> int:
    return sum(len(node.text()) for node in page.main_paragraphs[:20])


SOURCES: tuple[tuple[str, Callable[[Layout], Votes]], ...] = (
    ("json-ld", _json_ld),
    ("meta tags", _meta_tags),
    ("microdata", _microdata),
    ("address", _address),
    ("recipe card", _recipe_card),
    ("prose", _prose),
    ("body", _body),
)


def find_page_type(page: Layout) -> Found | None:
    if _is_home(page):
        return Found(PageType.HOME, "address")
    votes: Counter[PageType] = Counter()
    voters: dict[PageType, list[str]] = {}
    for source, rule in SOURCES:
        # A recipe is often declared as an article, so its card is looked for all the same.
        decided = (count for kind, count in votes.items() if not (rule is _recipe_card and kind == PageType.ARTICLE))
        if rule in (_recipe_card, _prose, _body) and max(decided, default=0) >= _SETTLED:
            break
        for kind, weight in rule(page):
            votes[kind] += weight  # type: ignore[assignment]
            voters.setdefault(kind, []).append(source)
    if not votes or (best := votes.most_common(1)[0])[1] < _LEAST_VOTES:
        return None
    return Found(best[0], ", ".join(dict.fromkeys(voters[best[0]])))


def _is_home(page: Layout) -> bool:
    """At a site's root, unless what is declared there is what the headline names: a site of one page."""
    url, data = without_noise(page.document.url), page.document.linked_data
    if not _HOME_ADDRESS.fullmatch(path_of(url) + "".join(url.partition("?")[1:])):
        return False
    if re.match("product$|video|music", page.document.meta("og:type") or ""):
        return False
    own = (node for node in data.subjects if not re.search("Page|Application|^Article$", type_of(node)))
    return not any(
        page.is_headline(name) for node in own for key in ("headline", "name") for name in data.texts(node, key)
    )
