"""Pages that are small or plain, and cost a naive reader minutes or gigabytes. Each takes a size."""

import json

from tests.support.pictures import page


def _authors(count):
    people = [{"@id": "#a"}] * count
    graph = [
        {"@type": "Article", "author": people},
        {"@id": "#a", "@type": "Person", "name": ["Ada Roe " * 50] * count},
    ]
    return f'<script type="application/ld+json">{json.dumps(graph)}</script>'


def _pictures(count):
    return "".join(f"<img src=/{number}.jpg>" for number in range(count))


BODIES = {
    "fonts": lambda count: "".join(f"<p><font size={number}>x</p>" for number in range(count)),
    "siblings": lambda count: "<style>.intro ~ p{background:url(/a.jpg)}</style>" + "<p>x</p>" * 7 * count,
    "nesting": lambda count: "<style>div div div div a{background:url(/a.jpg)}</style>" + "<div>" * 160 * count,
    "sources": lambda count: "<picture>" + f"<source srcset='{'/a.jpg 1w,' * 30}'>" * count + _pictures(count),
    "authors": _authors,
    "caption": lambda count: f"<figure>{_pictures(count)}<figcaption>{'word ' * 130 * count}</figcaption></figure>",
    "scripts": lambda count: "<script>x = [" + "{thumb: '/t.jpg', big: '/b.jpg'}," * count + "]</script>",
    "links": lambda count: "".join(
        f"<div><a href=/{number}><img src=/{number}.jpg></a></div>" for number in range(count)
    ),
}


def heavy_page(name, count=3000):
    return page("From the head", BODIES[name](count))
