"""What a product costs: declared, or as the page shows it. Never a related item's price, an old one or the shipping."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from imgspider.extract.fields.money import currency_code, find_money, parse_amount
from imgspider.extract.html.document import ancestors, item_value
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.linked_data import Node, type_of
from imgspider.extract.html.regions import OFF_TOPIC, Region, label_of
from imgspider.extract.html.text import clean
from imgspider.urls.parsing import hostname_of, path_of

_MOST_ELEMENTS = 150
_PRICE_WORDS = ("price", "preis", "prix", "prec", "prezzo", "cena", "prijs")
_PRICES = (
    ", ".join(f"[class*={word} i]" for word in _PRICE_WORDS) + ", [id*=price i], [id*=prix i], [data-testid*=price i]"
)
_LABEL_WORDS = ("price", "preis", "prix", "precio", "preço", "prezzo", "cena", "prijs", "цена")
_PRICE_LABEL = re.compile(rf"(?:(?:our|your|sale|unser|notre) )?(?:{'|'.join(_LABEL_WORDS)})\b", re.I)
_OLD = re.compile(
    r"(?<![a-z])old|(?<![a-z])was|compare|before|original|strike|through|cross|rrp|msrp|uvp|list[-_]?price|previous|retail",
    re.I,
)
_OTHER_COST = re.compile(
    r"ship|deliver|versand|livraison|env[ií]o|postage|freight|sav(?:e\b|ing)|you.?save"
    r"|per[-_ ]?(?:unit|month)|unit[-_]?price|/ ?mo\b|monthly"
    r"|install?ment|financ|mini-?cart|(?<!to)(?<!to[-_ ])basket(?!ball)"
    r"|subtotal|cart-?total|filter|warranty|protection|coupon|\boff\b",
    re.I,
)
_OLD_WORDS = re.compile(r"\b(?:was|rrp|msrp|uvp|list price|originally|statt|antes|avant|compare at)\b", re.I)
_CURRENT = re.compile(r"sale|special|current|now|new|final|actual|offer|sell|deal", re.I)
_BUY = re.compile(
    r"add.{0,3}to.{0,3}(?:cart|bag|basket|trolley)|addcart|cart/add|\bbuy\b|pre-?order|warenkorb|panier|carrito|carrello|carrinho|winkelwagen"
    r"|koszyk|ko[sš][ií]k|ko[sš]aric|kos[aá]r|varukorg|kurv|ostoskori|sepete|comprar|acquista|kaufen|kupi|k[uú]pi[tť]|koupit|корзин|купить"
    r"|カート|购物车|購物車|장바구니|구매",
    re.I,
)
# In schema.org's words.
_UNAVAILABLE = re.compile("OutOfStock|SoldOut|Discontinued", re.I)
_NO_PRICE = re.compile("List|Strike|SRP|Invoice|MinimumAdvertised|Delivery|PaymentCharge")
_PART_PRICE = re.compile("Installment|Downpayment|Subscription|Fee")
_CONDITIONS = ("validForMemberTier", "eligibleCustomerType", "billingDuration", "billingIncrement", "leaseLength")
_NOT_THE_OFFER = OFF_TOPIC & ~Region.SIDEBAR  # many shops keep the price and the button in a sidebar


class Offer(NamedTuple):
    amount: str
    currency: str | None


class ShownPrice(NamedTuple):
    amount: str
    currency: str | None
    is_listed: bool  # in a card that leads to another page
    distance: int  # from the headline
    rank: tuple[int, ...]


def main_product(page: Layout) -> Node | None:
    data = page.document.linked_data
    products = [node for node in data.nodes if "offers" in node or "hasVariant" in node or "Product" in type_of(node)]
    products.sort(key=lambda node: not ("offers" in node or "hasVariant" in node))
    named = [node for node in products if any(map(page.is_subject, data.texts(node, "name")))]
    return named[0] if named else products[0] if len({str(node.get("name")) for node in products}) == 1 else None


def _json_ld(page: Layout) -> Iterator[Offer]:
    data, query = page.document.linked_data, page.document.url.partition("?")[2]
    if not (product := main_product(page)):
        return
    variants = [each for each in data.values(product, "hasVariant")[:50] if isinstance(each, dict)]
    offers = [
        offer for node in (product, *variants) for offer in data.values(node, "offers")[:50] if isinstance(offer, dict)
    ]
    offers += [inner for offer in offers[:5] for inner in data.values(offer, "offers")[:50] if isinstance(inner, dict)]
    # The variant that the link names, and otherwise one that can be bought.
    offers.sort(
        key=lambda offer: (
            not (query and str(offer.get("url")).endswith("?" + query)),
            bool(_UNAVAILABLE.search(str(offer.get("availability")))),
        )
    )
    priced = [
        (offer, node)
        for offer in offers
        for node in (offer, *data.values(offer, "priceSpecification")[:10])
        if isinstance(node, dict) and _stated_price(node) and not _NO_PRICE.search(_kind_of_price(node))
    ]
    priced.sort(key=lambda each: ("SalePrice" not in (kind := _kind_of_price(each[1])), "RegularPrice" in kind))
    for offer, node in [each for each in priced if not any(map(_has_conditions, each))] or priced:
        yield from _offer(page, _stated_price(node), clean(node.get("priceCurrency") or offer.get("priceCurrency")))


def _stated_price(node: Node) -> str:
    return next((str(node[key]) for key in ("price", "lowPrice") if isinstance(node.get(key), str | int | float)), "")


def _kind_of_price(node: Node) -> str:
    return f"{node.get('priceType')} {node.get('priceComponentType')} {type_of(node)}"


def _has_conditions(node: Node) -> bool:
    """Not what anyone pays, once, for one."""
    return any(node.get(key) for key in _CONDITIONS) or bool(_PART_PRICE.search(_kind_of_price(node)))


def _meta_tags(page: Layout) -> Iterator[Offer]:
    meta = page.document.meta
    for name in ("product:sale_price", "product:price", "og:price", "og:product:price"):
        yield from _offer(
            page, meta(f"{name}:amount", name), meta(f"{name}:currency", "product:price:currency", "og:price:currency")
        )
    for number in "12":
        if (meta(f"twitter:label{number}") or "").lower() == "price":
            yield from _offer(page, meta(f"twitter:data{number}"), None)


def _microdata(page: Layout) -> Iterator[Offer]:
    document = page.document
    currency = next(map(item_value, document.item_nodes("pricecurrency")), None)
    for node in document.item_nodes("price") + document.item_nodes("lowprice"):
        scope = next((each for each in ancestors(node) if "Product" in (each.attrs.get("itemtype") or "")), None)
        is_own = scope is not None and (
            scope.mem_id in page.spine or page.is_subject(item_value(scope.css_first("[itemprop=name]") or scope) or "")
        )
        if (is_own or not (_is_listed(page, node) or page.regions(node) & Region.TEASER)) and not _is_struck(
            page, node
        ):
            yield from _offer(page, item_value(node), currency, shown="content" not in node.attrs)


def _shown(page: Layout) -> Iterator[Offer]:
    own = sorted((each for each in shown_prices(page) if not each.is_listed), key=lambda each: each.rank)
    return (Offer(each.amount, each.currency) for each in own)


def _offer(page: Layout, text: str | None, currency: str | None, *, shown: bool = False) -> Iterator[Offer]:
    code = currency_code(currency, _places(page))
    if text and (money := find_money(text, _places(page))):
        yield Offer(money[0][0], code or money[0][1])
    elif text and (amount := parse_amount(text, code, shown=shown)):
        yield Offer(amount, code)


def _places(page: Layout) -> tuple[str, ...]:
    document = page.document
    language = (document.tree.root.attrs.get("lang") or "") if document.tree.root else ""
    # "co" is mostly a stand-in for "com", and "ca" and "ar" are languages too.
    named = re.split("[-_]", language.lower())
    domain = hostname_of(document.url).rpartition(".")[2]
    return domain * (domain != "co" or named[0] == "es"), *named[1:], named[0] * (named[0] not in ("ca", "ar"))


def shown_prices(page: Layout) -> list[ShownPrice]:
    """In the page's order. Each is from the innermost element that holds an amount with its currency."""
    if "prices" not in page.memo:
        nodes = dict.fromkeys(page.document.tree.css(_PRICES)[:_MOST_ELEMENTS])
        texts = {
            node: clean(node.text()) or "" for node in nodes if node.mem_id not in page.spine and node.tag != "body"
        }
        places = _places(page)
        priced = {
            node: money for node, text in texts.items() if len(text) <= 120 and (money := find_money(text, places))
        }
        outer = {each.mem_id for node in priced for each in ancestors(node, 4)}
        found = (
            _shown_price(page, node, texts[node], money) for node, money in priced.items() if node.mem_id not in outer
        )
        shown = [each for each in found if each]
        page.memo["prices"] = shown if not all(each.is_listed for each in shown) else [*_labelled_price(page), *shown]
    prices: list[ShownPrice] = page.memo["prices"]
    return prices


def _labelled_price(page: Layout) -> list[ShownPrice]:
    """Where no class says so: the amount that follows a label such as "Price:" under the headline."""
    holders = list(ancestors(page.headline, 6)) if page.headline else []
    holder = holders[-1] if len(holders) == 6 else page.document.tree.body
    around = holder.text()[:20_000].lower() if holder else ""
    if not any(word in around for word in _LABEL_WORDS):  # far cheaper than the walk below
        return []
    if len(page.paragraphs) > 4 and page.document.tree.css_first("[rel~=author], [class*=byline], time[datetime]"):
        return []  # a review gives the price of what it is about
    is_labelled = False
    for node, text in islice(page.text_under_headline(), 80):
        is_short = len(text) <= 40 and text.count(" ") < 4
        is_label = is_short and bool(_PRICE_LABEL.match(text))
        if (is_label or is_labelled) and is_short and node.parent and (money := find_money(text, _places(page))):
            return [price] if (price := _shown_price(page, node.parent, text, money)) else []
        is_labelled = is_label
    return []


def _shown_price(page: Layout, node: LexborNode, text: str, money: list[tuple[str, str | None]]) -> ShownPrice | None:
    spot = page.spot(node)
    labels = " ".join(label_of(each.node.attributes) for each in spot.upwards(3) if each.node.mem_id not in page.spine)
    around = clean(node.parent.text()) or "" if node.parent else ""
    lead_in = around.partition(text)[0][-24:] if len(around) <= 80 and len(find_money(around)) == 1 else ""
    if (
        spot.regions & _NOT_THE_OFFER & ~Region.TEASER
        or _OTHER_COST.search(f"{labels} {lead_in} {text}")
        or _is_struck(page, node)
    ):
        return None
    struck = [each for old in node.css("del, s, strike") for each in find_money(clean(old.text()) or "", _places(page))]
    if not (left := [each for each in money if each not in struck and Decimal(each[0])]) or (
        len(money) == 1 and _OLD_WORDS.search(lead_in + text)
    ):
        return None
    amount, currency = min(left, key=lambda each: Decimal(each[0]))
    own = label_of(node.attributes)
    distance = 99 if spot.distance is None else spot.distance
    rank = bool(_OLD.search(labels)), distance, bool(spot.regions & Region.HIDDEN), not _CURRENT.search(own)
    return ShownPrice(amount, currency, bool(spot.regions & Region.TEASER) or _is_listed(page, node), distance, rank)


def _is_struck(page: Layout, node: LexborNode) -> bool:
    return any(
        each.node.tag in ("del", "s", "strike") or "line-through" in (each.node.attrs.get("style") or "")
        for each in page.spot(node).upwards(3)
    )


def _is_listed(page: Layout, node: LexborNode) -> bool:
    """In a card, apart from the headline, whose picture or heading leads to another page."""
    here = path_of(page.document.url)
    for spot in page.spot(node).upwards(5):
        if spot.node.mem_id in page.spine:
            break
        link = spot.node if spot.node.tag == "a" else spot.node.css_first(":is(h2, h3, h4, h5) a[href], a[href] > img")
        link = link.parent if link is not None and link.tag == "img" else link
        target = page.document.resolve(link.attrs.get("href")) if link is not None else None
        # A button for sharing has this page's address in its query.
        is_elsewhere = (
            target and path_of(target) != here and not (len(here) > 1 and here in unquote(target.partition("?")[2]))
        )
        if target and is_elsewhere and not _BUY.search(target) and len(spot.node.text().split()) < 70:
            return True
    return False


def has_buy_button(page: Layout) -> bool:
    controls = page.document.tree.css(
        "button, input[type=submit], form[action], a[class*=cart i], a[class*=buy i], a[class*=btn], a[class*=button]"
    )
    return any(
        _BUY.search(
            f"{label_of(node.attributes)} {node.attrs.get('value')} {node.attrs.get('name')} "
            f"{node.attrs.get('action') or node.text()[:60]}"
        )
        and not page.regions(node) & _NOT_THE_OFFER
        for node in controls[:300]
    )


OFFERS: tuple[tuple[str, Callable[[Layout], Iterator[Offer]]], ...] = (
    ("json-ld offers", _json_ld),
    ("product tags", _meta_tags),
    ("microdata price", _microdata),
    ("shown price", _shown),
)


def find_offer(page: Layout) -> tuple[Offer, str] | None:
    """Of a source's several offers, the one that another source names too; otherwise its first."""
    product = main_product(page)
    can_be_free = product is not None and bool(re.search("Application|Game|Book", type_of(product)))
    found = [(source, [each for each in rule(page) if can_be_free or Decimal(each.amount)]) for source, rule in OFFERS]
    for at, (source, offers) in enumerate(found):
        if offers:
            others = [later[0] for _, later in found[at + 1 :] if later]
            is_named = "?" in page.document.url and source == "json-ld offers"
            agreed = (each for other in others for each in offers if Decimal(each.amount) == Decimal(other.amount))
            offer = offers[0] if is_named else next(agreed, offers[0])
            currencies = (each.currency for _, later in found[at:] for each in later[:3] if each.currency)
            return Offer(offer.amount, offer.currency or next(currencies, None)), source
    return None
