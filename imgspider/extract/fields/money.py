"""Amounts and currencies, as shops write them."""

import re
from decimal import Decimal

_CODES = """AED ARS AUD BAM BDT BGN BHD BRL BYN CAD CHF CLP CNY COP CRC CZK DKK DOP DZD EGP EUR GBP GEL GHS GTQ
HKD HRK HUF IDR ILS INR IQD IRR ISK JOD JPY KES KRW KWD KZT LKR MAD MDL MKD MXN MYR NGN NOK NPR NZD OMR PEN PHP PKR PLN
QAR RON RSD RUB SAR SEK SGD THB TND TRY TWD TZS UAH UGX USD UYU UZS VND XAF XOF ZAR"""
_SIGNS = {
    sign: code
    for code, signs in {
        "USD": "US$",
        "CAD": "CA$ C$ CDN$",
        "AUD": "AU$ A$",
        "NZD": "NZ$",
        "HKD": "HK$",
        "SGD": "S$",
        "MXN": "MX$",
        "TWD": "NT$",
        "BRL": "R$",
        "EUR": "€ euro euros eur",
        "GBP": "£",
        "INR": "₹",
        "KRW": "₩ 원",
        "JPY": "円",
        "CNY": "元 rmb",
        "RUB": "₽ руб rur",
        "UAH": "₴ грн",
        "KZT": "₸ тг",
        "TRY": "₺ tl",
        "PLN": "zł",
        "CZK": "kč",
        "HUF": "ft",
        "RON": "lei",
        "BGN": "лв",
        "HRK": "kn",
        "RSD": "din дин",
        "ILS": "₪",
        "THB": "฿ บาท",
        "VND": "₫ đ",
        "PHP": "₱",
        "IDR": "rp",
        "MYR": "rm",
        "NGN": "₦",
        "PEN": "s/",
    }.items()
    for sign in signs.lower().split()
}
# Signs that several countries use: by country, and otherwise.
_SHARED_SIGNS: dict[str, tuple[dict[str, str], str | None]] = {
    "$": (
        dict(
            pair.split("=")
            for pair in [
                "ca=CAD",
                "au=AUD",
                "nz=NZD",
                "mx=MXN",
                "cl=CLP",
                "co=COP",
                "ar=ARS",
                "sg=SGD",
                "hk=HKD",
                "tw=TWD",
                "uy=UYU",
            ]
        ),
        "USD",
    ),
    "¥": ({"cn": "CNY", "zh": "CNY"}, "JPY"),
    "kr": ({"se": "SEK", "sv": "SEK", "no": "NOK", "nb": "NOK", "dk": "DKK", "da": "DKK", "is": "ISK"}, None),
    "rs": ({"in": "INR", "pk": "PKR", "lk": "LKR", "np": "NPR"}, None),
    "r": ({"za": "ZAR"}, None),
    "р": ({"ru": "RUB", "by": "BYN"}, None),
}
_KNOWN = frozenset(_CODES.split())
# These have no cents in use and part thousands with a point, so 24.990 is thousands even where a machine wrote it.
_POINT_PARTS_THOUSANDS = frozenset({"CLP", "COP", "HUF", "IDR", "ISK", "VND"})
# Decimal places, where ISO 4217 has not two.
_PLACES = dict.fromkeys(("BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"), 3) | dict.fromkeys(("JPY", "KRW"), 0)
_EXPONENT = re.compile(r"\s*\d(?:\.\d{1,20})?[eE][-+]?[01]?\d\s*")
_SIGN = "|".join(map(re.escape, sorted([*_SIGNS, *_SHARED_SIGNS, *map(str.lower, _KNOWN)], key=len, reverse=True)))
_NUMBER = r"\d{1,3}(?:[ .,'’]\d{3}|,\d\d(?=,\d))+(?:[.,]\d\d?)?(?!\d)|\d{1,9}(?:[.,]\d{1,4})?"
_MONEY = re.compile(
    rf"(?<![^\W\d])({_SIGN})\.? ?({_NUMBER})|(?<![\d.,])({_NUMBER})(?:[.,]-+)? ?({_SIGN})(?![a-zа-я])", re.I
)
_CODE_AFTER = re.compile(r" ?([A-Z]{3})\b")


def currency_code(text: str | None, places: tuple[str, ...] = ()) -> str | None:
    """ISO 4217, from a code or a sign. `places` are the country and language codes that the page goes by."""
    text = (text or "").strip().replace("￥", "¥")
    if text.lower() in _SIGNS:
        return _SIGNS[text.lower()]
    if text.lower() in _SHARED_SIGNS:
        by_place, otherwise = _SHARED_SIGNS[text.lower()]
        return next((by_place[place] for place in places if place in by_place), otherwise)
    return text.upper() if re.fullmatch(r"[A-Z]{3}", text) or text.upper() in _KNOWN else None


def parse_amount(text: str, currency: str | None = None, *, shown: bool = False) -> str | None:
    """A plain decimal string. In text that is shown, a mark before three last digits parts thousands."""
    if _EXPONENT.fullmatch(text):
        text = f"{Decimal(text):f}"
    if not (found := re.search(r"\d[\d .,'’]{0,24}", text)):
        return None
    number = re.sub(r"[ '’]", "", found[0]).rstrip(".,")
    whole, fraction = re.fullmatch(r"(.*?)(?:[.,](\d+))?", number).groups("")  # type: ignore[union-attr]
    digits, places = re.sub(r"\D", "", whole), _PLACES.get(currency or "", 2)
    if len(fraction) == 3 and _parts_thousands(whole, number[len(whole)], currency, shown):
        return str(int(digits + fraction))
    amount = Decimal(f"{digits}.{fraction}" if fraction else digits)
    return f"{amount:f}" if len(fraction) <= max(2, places) else f"{amount:.{places}f}"


def _parts_thousands(whole: str, mark: str, currency: str | None, shown: bool) -> bool:
    """Of a mark that has `whole` before it and three digits after it."""
    if not whole.isdecimal():
        return mark in whole
    if whole == "0" or (mark == "." and len(whole) > 3):
        return False
    if _PLACES.get(currency or "") == 3:
        return mark == "," and currency != "TND"
    return shown or mark == "," or currency in _POINT_PARTS_THOUSANDS


def find_money(text: str, places: tuple[str, ...] = ()) -> list[tuple[str, str | None]]:
    """Each amount that has a currency beside it."""
    found = []
    for match in _MONEY.finditer(text := text.replace("￥", "¥")):
        code = after[1] if (after := _CODE_AFTER.match(text, match.end())) and after[1] in _KNOWN else None
        sign, number = match[1] or match[4], match[2] or match[3]
        currency = code or currency_code(sign, places)
        if (currency or sign.lower() in ("kr", "rs")) and (amount := parse_amount(number, currency, shown=True)):
            found.append((amount, currency))
    return found
