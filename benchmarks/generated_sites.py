"""Sites made up on request: a gallery, a shop and a blog, each a table of pages; and a tree of any size."""

import random
import re

from tests.support.pictures import PROSE, images, links, page, photo

NAVIGATION = ["/about", "/contact", "/terms", *(f"/help/{number}" for number in range(12))]


def card(target, thumbnail):
    return f'<div><a href="{target}"><img src="/small/{thumbnail}.jpg"></a></div>'


def text_links(targets):
    return "".join(f'<li><a href="{target}">More</a></li>' for target in targets)


def pictures(*names):
    return "".join(f'<img src="/large/{name}.jpg">' for name in names)


def gallery(rng):
    pages = {
        "/": "".join(card(f"/sets/{album}", f"{album}-0") for album in range(20))
        + text_links(f"/people/{n}" for n in range(80))
    }
    for album in range(20):
        pages[f"/sets/{album}"] = "".join(card(f"/v/{album}-{shot}", f"{album}-{shot}") for shot in range(15))
        for shot in range(15):
            pages[f"/v/{album}-{shot}"] = pictures(f"{album}-{shot}") + text_links(
                [f"/exif/{album}-{shot}", f"/people/{rng.randrange(80)}"]
            )
            pages[f"/exif/{album}-{shot}"] = PROSE
    return pages | {f"/people/{number}": PROSE for number in range(80)}


def shop(rng):
    pages = {"/": text_links(f"/c/{shelf}" for shelf in range(12))}
    for shelf in range(12):
        facets = [f"/c/{shelf}/by-{facet}" for facet in range(20)]
        wares = [f"{shelf}-{number}" for number in range(15)]
        pages[f"/c/{shelf}"] = text_links(facets) + "".join(card(f"/item/{ware}", ware) for ware in wares)
        pages |= {facet: "".join(card(f"/item/{ware}", ware) for ware in rng.sample(wares, 5)) for facet in facets}
        for ware in wares:
            pages[f"/item/{ware}"] = pictures(*(f"{ware}-{view}" for view in range(rng.randint(1, 4)))) + text_links(
                [f"/reviews/{ware}"]
            )
            pages[f"/reviews/{ware}"] = PROSE
    return pages


def blog(rng):
    posts, tags = [f"/posts/story-{number}" for number in range(300)], [f"/tag/t{number}" for number in range(150)]
    pages = {"/": text_links([*posts[:10], *(f"/page/{number}" for number in range(30)), *tags[:60]])}
    pages |= {f"/page/{number}": text_links(posts[10 * number : 10 * number + 10]) for number in range(30)}
    pages |= {tag: text_links(rng.sample(posts, 4)) for tag in tags}
    for number, post in enumerate(posts):
        pages[post] = (
            PROSE
            + pictures(*(f"{number}-{at}" for at in range(rng.choice([0, 0, 1, 1, 2, 5]))))
            + text_links(rng.sample(tags, 3))
        )
    return pages


def photo_blog(rng):
    """Its index pages show whole posts, so breadth-first is hard to beat."""
    posts = {f"/{2015 + number // 30}/{number % 12 + 1:02}/day-{number}/": number for number in range(240)}
    shown = {
        post: pictures(*(f"d{number}-{at}" for at in range(rng.choice([1, 1, 2, 4])))) for post, number in posts.items()
    }
    order, tags = list(posts), {f"/tag/t{number}/": rng.sample(list(posts), rng.randint(1, 6)) for number in range(90)}
    sidebar = f"<aside>{text_links(list(tags)[:30])}</aside>"

    def listing(listed):
        return "".join(f'<article><h2><a href="{post}">A day</a></h2>{shown[post]}{PROSE}</article>' for post in listed)

    pages = {tag: listing(listed) + sidebar for tag, listed in tags.items()}
    for at in range(30):
        pages[f"/page/{at + 1}/" if at else "/"] = listing(order[8 * at :][:8]) + links(f"/page/{at + 2}/") + sidebar
    for at, post in enumerate(order):
        own_tags = [tag for tag, listed in tags.items() if post in listed]
        pages[post] = shown[post] + PROSE + text_links([*own_tags, order[at - 1]]) + sidebar
    return pages


def news_blog(rng):
    """A third of its posts have pictures, and the index shows the first of each."""
    posts = {f"/blog/post-{number}.html": rng.choice([0, 0, 0, 0, 1, 3]) for number in range(260)}
    order, months = list(posts), [f"/archive/{2018 + month // 12}/{month % 12 + 1:02}/" for month in range(52)]
    pages = {month: text_links(order[5 * at :][:5]) for at, month in enumerate(months)}
    for at in range(26):
        teasers = (
            f'<div><a href="{post}">A post</a>{pictures(f"{post[6:-5]}-0") * bool(posts[post])}</div>'
            for post in order[10 * at :][:10]
        )
        pages[f"/index{at + 1}.html" if at else "/"] = "".join(teasers) + links(f"/index{at + 2}.html", "/archive/")
    pages |= {post: PROSE + pictures(*(f"{post[6:-5]}-{at}" for at in range(count))) for post, count in posts.items()}
    return pages | {"/archive/": text_links(months)}


def generated_route(make):
    pages = make(random.Random(1)) | dict.fromkeys(NAVIGATION, PROSE)

    def route(request):
        if request.path.endswith(".jpg"):
            return request.reply(
                photo(request.path, (120, 80) if "/small/" in request.path else (480, 320)), "image/jpeg"
            )
        if request.path in pages:
            return request.reply(page(body=f"<nav>{text_links(NAVIGATION)}</nav><main>{pages[request.path]}</main>"))
        return request.reply(status=404)

    return route


def tree_route(count):
    """That many pages from /0, each with a picture of its own and ten links."""

    def route(request):
        if not (found := re.fullmatch(r"/(\d+)(\.jpg)?", request.path)):
            return request.reply(status=404)
        number = int(found[1])
        if found[2]:
            return request.reply(photo(number, (240, 200)), "image/jpeg")
        onward = [child for child in (*range(8 * number + 1, 8 * number + 9), number // 2, 0) if child < count]
        return request.reply(
            page(f"Page {number}", images(f"/{number}.jpg") + PROSE + links(*(f"/{child}" for child in onward)))
        )

    return route
