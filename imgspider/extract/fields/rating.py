"""Whether a page says that it is for adults."""

import re
from collections.abc import Iterable

from imgspider.extract.fields.rules import Found
from imgspider.extract.html.document import Document
from imgspider.extract.html.text import whole_number

# The last is the label of "Restricted to Adults".
_ADULT = re.compile(
    r"\s*(?:adults?(?:[ -]only)?|mature|restricted|(?:18|21) ?(?:\+|years)|RTA-5042-1996-1400-1577-RTA)\s*", re.I
)
_OF_AGE = 18


def rates_adult(ratings: Iterable[str]) -> bool:
    """Of `rating` meta tags, or of Rating headers."""
    return any(_ADULT.fullmatch(part) for rating in ratings for part in rating.split(","))


def find_adult_rating(document: Document) -> Found | None:
    data = document.linked_data
    friendly = (document.item("isFamilyFriendly"), *(node.get("isFamilyFriendly") for node in data.subjects))
    signs = {
        "rating": rates_adult(document.all_meta("rating")),
        "og:restrictions:age": (whole_number((document.meta("og:restrictions:age") or "").rstrip("+")) or 0) >= _OF_AGE,
        "mixi:content-rating": document.meta("mixi:content-rating") == "1",
        "isFamilyFriendly": any(str(each).lower().rpartition("/")[2] == "false" for each in friendly),
    }
    return next((Found("adult", source) for source, is_given in signs.items() if is_given), None)
