"""Dates, prices, durations and file names, as their standards mean them."""

import pytest

from imgspider.extract import extract
from imgspider.extract.fields.dates import parse_date
from imgspider.extract.fields.duration import parse_duration
from imgspider.extract.files import file_name
from tests.extract.test_fields import linked

MEMBERS = {"validForMemberTier": {"name": "Gold"}}


@pytest.mark.parametrize(
    ("text", "language", "day"),
    [
        ("Do, 03/07/2024 - 10:30", "de", "2024-03-07"),
        ("Mi, 03/07/2024 - 10:30", "de", "2024-07-03"),
        ("Thu, 03/07/2024", None, "2024-03-07"),
        ("7. lipnja 2024", "hr", "2024-06-07"),
        ("7. lipnja 2024", None, "2024-06-07"),
        ("7. listopada 2024.", "hr", "2024-10-07"),
        ("7 listopada 2024", "pl", "2024-11-07"),
        ("7 listopada 2024", None, None),
        ("7. kesäkuuta 2024", "fi", "2024-06-07"),
        ("7. června 2024", "cs", "2024-06-07"),
        ("7. července 2024", "en", "2024-07-07"),
        ("2024. június 7.", "hu", "2024-06-07"),
        ("2024 m. birželio 7 d.", "lt", "2024-06-07"),
        ("7 d’abril del 2024", "ca", "2024-04-07"),
        ("7 Ιουνίου 2024", "el", "2024-06-07"),
        ("7 червня 2024", "uk", "2024-06-07"),
        ("7 ביוני 2024", "he", "2024-06-07"),
        ("٧ يونيو ٢٠٢٤", "ar", "2024-06-07"),
        ("7 जून 2024", "hi", "2024-06-07"),
        ("7 tháng 6, 2024", "vi", "2024-06-07"),
        ("7 MAYIS 2024", "tr", "2024-05-07"),
        ("Sept. 7, 2024", None, "2024-09-07"),
        ("7 fevrier 2024", "fr", "2024-02-07"),
        ("Market 3, 2021", "en", None),
        ("12 comments 2024, since 3 May 2021", "zz", "2021-05-03"),
    ],
)
def test_a_date_in_its_language(text, language, day):
    assert parse_date(text, language) == day


def test_a_shown_date_is_read_in_the_pages_language():
    html = "<html lang={}><div><h1>Luka</h1><span class=date>7. listopada 2024.</span></div>"
    days = [extract(html.format(language), "https://a.example/a").published_at for language in ("hr", "pl")]
    assert days == ["2024-10-07", "2024-11-07"]


@pytest.mark.parametrize(
    ("offers", "price"),
    [
        ({"price": "1980.000", "priceCurrency": "JPY"}, "1980"),
        ({"price": "980.000", "priceCurrency": "JPY"}, "980"),
        ({"price": "12.345", "priceCurrency": "KWD"}, "12.345"),
        ({"price": "1,234.500", "priceCurrency": "BHD"}, "1234.500"),
        ({"price": "1.5E7", "priceCurrency": "IDR"}, "15000000"),
        ({"price": 1.5e16, "priceCurrency": "IRR"}, "15000000000000000"),
        ([{"price": 8, **MEMBERS}, {"price": 10}], "10"),
        ([{"price": 8, "availability": "https://schema.org/SoldOut"}, {"price": 10}], "10"),
        ({"priceSpecification": [{"price": 8, **MEMBERS}, {"price": 10}]}, "10"),
        ({"priceSpecification": [{"price": 12, "priceType": "https://schema.org/SRP"}, {"price": 10}]}, "10"),
        (
            {
                "priceSpecification": [
                    {"price": 1, "priceComponentType": "https://schema.org/Installment"},
                    {"price": 10},
                ]
            },
            "10",
        ),
        ({"priceSpecification": [{"price": 1, "billingDuration": 10}, {"price": 10}]}, "10"),
        ({"priceSpecification": {"price": 5, "billingDuration": 1}}, "5"),
    ],
)
def test_a_declared_price_is_what_anyone_pays(offers, price):
    html = linked({"@type": "Product", "name": "Oak oar", "offers": offers}) + "<h1>Oak oar</h1>"
    assert extract(html, "https://a.example/oar").price == price


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("P2W", 20_160),
        ("P1M", 43_200),
        ("PT1M", 1),
        ("P1Y", 525_600),
        ("P0Y0M1DT2H", 1560),
        ("P1H30M", 90),
        ("P45M", 45),
    ],
)
def test_an_iso_duration(text, minutes):
    assert parse_duration(text) == 60 * minutes


@pytest.mark.parametrize(
    "parameters",
    [
        "filename=\"___.zip\"; filename*=UTF-8''b%C3%A5t.zip",
        "filename*=UTF-8''b%C3%A5t.zip; filename=___.zip",
        "filename*=iso-8859-1''b%E5t.zip",
    ],
)
def test_an_encoded_file_name_wins(parameters):
    assert file_name("https://a.example/get", f"attachment; {parameters}") == "båt.zip"
