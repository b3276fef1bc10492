"""The platforms that people paste most, on replies recreated from what their users and their docs describe."""

import pytest

from tests.support.pictures import encode, photo, wordmark
from tests.support.platforms import internet
from tests.support.runs import crawl

APP = '<div id="root"></div><script src="/app.js"></script>'
CHALLENGE = """<title>Reddit - Please wait for verification</title>
<form hidden method="GET"><input type="hidden" name="solution"></form>
<script>document.forms[0].solution.value = "ab" + "ab"; document.forms[0].requestSubmit()</script>"""
LOGIN = '<title>Sign in</title><form><input name="user"><input type="password"></form>'


def tags(**values):
    return "".join(f'<meta property="og:{name}" content="{value}">' for name, value in values.items())


def picture(net, name):
    return net.put(f"cdn.example.com/{name}.jpg", photo(name), "image/jpeg")


def youtube(net):
    slogan = tags(
        description="Enjoy the videos and music you love, upload original content, and share it all on YouTube."
    )
    video = "www.youtube.com/watch?v=boats&t=3m24s"
    url = net.put(
        video,
        "<title>Boats - YouTube</title>" + tags(title="Boats", type="video.other", site_name="YouTube") + slogan + APP,
    )
    reply = {"type": "video", "title": "Boats", "author_name": "Harbour TV", "thumbnail_url": picture(net, "boats")}
    reply["html"] = '<iframe src="https://www.youtube.com/embed/boats?feature=oembed"></iframe>'
    consent = net.put("consent.youtube.com/m?continue=1", "<title>Before you continue to YouTube</title>")
    refused = net.redirect("www.youtube.com/watch?v=europe", consent)
    for about in (url, refused):
        net.oembed("www.youtube.com/oembed", about, **reply)
    card = {"title": "Boats", "description": None, "author": "Harbour TV", "thumbnail_url": reply["thumbnail_url"]}
    return {
        "ordinary": (url, card | {"embed_html": "/embed/boats?feature=oembed&amp;start=204"}),
        "short": (net.redirect("youtu.be/boats?t=204", url), card | {"embed_html": "start=204"}),
        "missing": (net.put("www.youtube.com/watch?v=gone", "<title> - YouTube</title>" + slogan + APP), "no_content"),
        "refusal": (refused, card),
    }


def x(net):
    shell = (
        tags(site_name="X (formerly Twitter)")
        + "<noscript><h1>JavaScript is not available.</h1><p>We have detected that JavaScript is disabled in this browser. Please enable JavaScript.</p></noscript>"
        + APP
    )
    url, private = (net.put(f"x.com/harbour/status/{number}", shell) for number in (1, 2))
    html = f'<blockquote><p>The first boats are out.</p>&mdash; Harbour (@harbour) <a href="{url}">May 1, 2026</a></blockquote><script src="/w.js"></script>'
    net.oembed("publish.x.com/oembed", url, type="rich", author_name="Harbour", provider_name="X", html=html)
    net.oembed("publish.x.com/oembed", private, 403)
    card = {"title": "Harbour", "description": "The first boats are out.", "embed_html": None, "rendered": False}
    return {
        "ordinary": (url + "/photo/1", card),
        "short": (net.redirect("t.co/abc", url), card),
        "missing": (net.put("x.com/harbour/status/3", shell), "no_content"),
        "refusal": (private, "no_content"),
    }


def reddit(net):
    path = "/r/sailing/comments/abc/my_boat/"
    url = net.put("www.reddit.com" + path, "<p>You've been blocked by network security.</p>", status=403)
    html = f'<blockquote><a href="{url}">My boat</a><br> by <a href="/user/skipper">u/skipper</a> in <a href="/r/sailing">sailing</a></blockquote>'
    net.oembed("www.reddit.com/oembed", url, type="rich", title="My boat", author_name="skipper", html=html)
    card = {"title": "My boat", "author": "skipper", "description": None, "final_url": url}
    return {
        "ordinary": ("https://old.reddit.com" + path, card),
        "short": (net.redirect("redd.it/abc", net.redirect("www.reddit.com/comments/abc", url)), card),
        "missing": ("https://www.reddit.com/r/sailing/comments/gone/", "http_error"),
        "refusal": (net.put("www.reddit.com/r/sailing/", CHALLENGE), "bot_wall"),
    }


def tiktok(net):
    shell = "<title>TikTok - Make Your Day</title>" + APP
    url = net.put("www.tiktok.com/@harbour/video/1", "Access Denied", status=403)
    html = '<blockquote><section><a href="/@harbour">@harbour</a><p>Dawn at the quay</p></section></blockquote>'
    card = {"title": "Dawn at the quay", "author": "Harbour", "thumbnail_url": picture(net, "dawn")}
    net.oembed("www.tiktok.com/oembed", url, type="video", author_name="Harbour", html=html, **card)
    net.oembed("www.tiktok.com/oembed", gone := net.put("www.tiktok.com/@harbour/video/2", shell), 400)
    check = '<script src="/waf.js"></script><body>Please wait...<p id="wci" class="_wafchallengeid"></p></body>'
    return {
        "ordinary": (url, card | {"description": None}),
        "short": (net.redirect("vm.tiktok.com/abc/", url), card),
        "missing": (gone, "no_content"),
        "refusal": (net.put("www.tiktok.com/@harbour", check), "bot_wall"),
    }


def instagram(net):
    card = {"title": "Harbour on Instagram: Nets", "description": "12 likes - harbour on May 1, 2026"}
    url = net.put("www.instagram.com/p/nets/", tags(**card, image=picture(net, "nets"), site_name="Instagram") + APP)
    logo = net.put("cdn.example.com/a1.png", encode(wordmark(), "PNG"), "image/png")
    shell = (
        "<title>Instagram</title>"
        + tags(description="Create an account or log in to Instagram - Share.", image=logo)
        + APP
    )
    private = net.redirect(
        "www.instagram.com/p/private/", net.put("www.instagram.com/accounts/login/?next=/p/private/", shell)
    )
    html = f'<blockquote><a href="{private}"><div>View this post on Instagram</div></a></blockquote>'
    net.oembed("graph.facebook.com/v25.0/instagram_oembed", private, type="rich", provider_name="Instagram", html=html)
    return {
        "ordinary": (url, card),
        "short": (net.redirect("instagr.am/p/nets/", url), card),
        "missing": (net.put("www.instagram.com/p/gone/", shell), "no_content"),
        "refusal": (private, "login_wall"),
    }


def bluesky(net):
    app = (
        "<noscript><h1>JavaScript Required</h1><p>This is a heavily interactive web application, and JavaScript is required.</p></noscript>"
        + APP
    )
    card = {"title": "Harbour (@harbour.example.com)", "description": "The tide is in."}
    url = net.put("bsky.app/profile/harbour.example.com/post/1", tags(**card, site_name="Bluesky Social") + app)
    net.oembed(
        "embed.bsky.app/oembed", url, author_name=card["title"], html="<blockquote><p>The tide is in.</p></blockquote>"
    )
    hidden = tags(title=card["title"], description="This post requires authentication to view.")
    return {
        "ordinary": (url, card | {"page_type": "post"}),
        "short": (net.redirect("go.bsky.app/abc", url), card),
        "missing": (
            net.put("bsky.app/profile/harbour.example.com/post/2", "<title>Bluesky</title>" + app),
            "no_content",
        ),
        "refusal": (net.put("bsky.app/profile/harbour.example.com/post/3", hidden + app), card | {"description": None}),
    }


def mastodon(net):
    app = "<noscript><div>To use the Mastodon web application, please enable JavaScript.</div></noscript>" + APP
    card = {"title": "Harbour (@harbour@mastodon.social)", "description": "Ropes are mended."}
    url = net.put(
        "mastodon.social/@harbour/1000001", tags(**card, site_name="Mastodon", image=picture(net, "ropes")) + app
    )
    return {
        "ordinary": (url, card | {"page_type": "post"}),
        "short": (net.redirect("mastodon.social/users/harbour/statuses/1000001", url), card),
        "missing": ("https://mastodon.social/@harbour/1000002", "http_error"),
        "refusal": (
            net.redirect("mastodon.social/@harbour/1000003", net.put("mastodon.social/auth/sign_in", LOGIN)),
            "login_wall",
        ),
    }


def wikipedia(net):
    opening = "A harbour is a sheltered body of water where ships, boats and barges can be moored."
    body = f'<h1>Harbour</h1><div class="hatnote"><p>For other uses of the word, see the page that lists all of its meanings.</p></div><p>{opening}<sup class="reference">[1]</sup></p>'
    url = net.put(
        "en.wikipedia.org/wiki/Harbour", "<title>Harbour - Wikipedia</title>" + tags(title="Harbour - Wikipedia") + body
    )
    refusal = "Please set a user-agent and respect our robot policy."
    return {
        "ordinary": (url, card := {"title": "Harbour", "description": opening}),
        "short": (net.redirect("w.wiki/abc", url), card),
        "missing": ("https://en.wikipedia.org/wiki/Gone", "http_error"),
        "refusal": (net.put("en.wikipedia.org/wiki/Quay", refusal, "text/plain", status=403), "http_error"),
    }


def github(net):
    said = tags(
        title="GitHub - harbour/ropes: Knots in Python",
        site_name="GitHub",
        description="Ties and unties. Contribute to harbour/ropes development by creating an account on GitHub.",
    )
    post = '<div class="js-discussion"><div class="timeline-comment"><a class="author">skipper</a><time datetime="2026-05-01T10:00:00Z"></time><div class="comment-body">The bowline slips.</div></div></div>'
    issue = net.put(
        "github.com/harbour/ropes/issues/1", tags(title="It slips", site_name="GitHub") + "<h1>It slips</h1>" + post
    )
    return {
        "ordinary": (
            net.put("github.com/harbour/ropes", said),
            {"title": "harbour/ropes: Knots in Python", "description": "Ties and unties."},
        ),
        "short": (
            net.redirect("git.io/abc", issue),
            {"description": "The bowline slips.", "author": "skipper", "page_type": "discussion"},
        ),
        "missing": ("https://github.com/harbour/gone", "http_error"),
        "refusal": (
            net.put("github.com/harbour/busy", "<title>Rate limit</title>", status=429, headers={"Retry-After": "0"}),
            "http_error",
        ),
    }


def hacker_news(net):
    item = """<title>Ask HN: Which knot? | Hacker News</title><table class="fatitem"><tr><td><span class="titleline"><a href="item?id=1">Ask HN: Which knot?</a></span>
    <a href="user?id=skipper" class="hnuser">skipper</a><span class="age" title="2026-05-01T10:00:00 1777629600">2 hours ago</span>
    <div class="toptext">Mine slips.</div></td></tr></table><a class="hnuser">other</a><div class="commtext">Use a bowline.</div>"""
    card = {
        "title": "Ask HN: Which knot?",
        "description": "Mine slips.",
        "author": "skipper",
        "page_type": "discussion",
        "published_at": "2026-05-01",
    }
    url = net.put("news.ycombinator.com/item?id=1", item)
    return {
        "ordinary": (url, card),
        "short": (net.redirect("bit.ly/knot", url), card),
        "missing": (net.put("news.ycombinator.com/item?id=2", "No such item."), "no_content"),
        "refusal": (net.put("news.ycombinator.com/item?id=3", "Sorry.", status=403), "http_error"),
    }


def spotify(net):
    shell = "<title>Spotify – Web Player</title>" + APP
    url = net.put("open.spotify.com/track/shanty", shell)
    card = {"title": "Shanty", "thumbnail_url": picture(net, "shanty")}
    refused = net.put(
        "open.spotify.com/album/shanties", "<title>Unsupported browser</title><h1>Unsupported browser</h1>"
    )
    for about in (url, refused):
        net.oembed(
            "open.spotify.com/oembed",
            about,
            type="rich",
            html='<iframe src="https://open.spotify.com/embed/track/shanty"></iframe>',
            **card,
        )
    return {
        "ordinary": (url, card | {"embed_html": "/embed/track/shanty"}),
        "short": (net.redirect("spotify.link/abc", url), card),
        "missing": (net.put("open.spotify.com/track/gone", shell), "no_content"),
        "refusal": (refused, card),
    }


def amazon(net):
    main, small, offer = (picture(net, name) for name in ("kettle", "kettle-small", "offer"))
    product = f"""<title>Amazon.com: Steel Kettle, 1.7 l : Home &amp; Kitchen</title><meta name="description" content="Amazon.com: Steel Kettle, 1.7 l : Home &amp; Kitchen">
    <img id="landingImage" src="{small}" data-old-hires="{main}"><h1><span id="productTitle"> Steel Kettle, 1.7 l </span></h1><img src="{offer}">
    <div id="feature-bullets"><ul><li>Boils in two minutes.</li><li>Has a lid.</li></ul></div>"""
    card = {"title": "Steel Kettle, 1.7 l", "description": "Boils in two minutes.", "thumbnail_url": main}
    url = net.put("www.amazon.com/dp/B01", product)
    check = '<title>Amazon.com</title><h4>Click the button below to continue shopping</h4><form action="/errors/validateCaptcha"><input type="hidden" name="amzn"><button>Continue shopping</button></form>'
    return {
        "ordinary": (url, card),
        "short": (net.redirect("a.co/d/abc", url), card),
        "missing": ("https://www.amazon.com/dp/B02", "http_error"),
        "refusal": (net.put("www.amazon.de/dp/B03", check), "bot_wall"),
    }


def linkedin(net):
    url = net.put(
        "www.linkedin.com/posts/harbour_1",
        tags(title="We are hiring pilots", description="Apply by June. | 12 comments on LinkedIn"),
    )
    return {
        "ordinary": (url, card := {"title": "We are hiring pilots", "description": "Apply by June."}),
        "short": (net.redirect("lnkd.in/abc", url), card),
        "missing": ("https://www.linkedin.com/posts/gone", "http_error"),
        "refusal": (
            net.put("www.linkedin.com/in/harbour", "<script>location = '/authwall'</script>", status=999),
            "bot_wall",
        ),
    }


PLATFORMS = (
    youtube,
    x,
    reddit,
    tiktok,
    instagram,
    bluesky,
    mastodon,
    wikipedia,
    github,
    hacker_news,
    spotify,
    amazon,
    linkedin,
)


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("platforms")
    with internet(folder) as (net, options):
        cases = {platform: platform(net) for platform in PLATFORMS}
        urls = [url for links in cases.values() for url, _ in links.values()]
        return cases, crawl(folder, urls, images="best", render="never", **options)


@pytest.mark.parametrize("link", ["ordinary", "short", "missing", "refusal"])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_platforms_link_gives_its_card_or_its_reason(replayed, platform, link):
    cases, run = replayed
    url, expected = cases[platform][link]
    (card,) = (each for each in run.previews if each["url"] == url)
    if isinstance(expected, str):
        assert (card["status"], card["reason"], card["title"]) == ("failed", expected, None)
        return
    parts = {name: value for name, value in expected.items() if value and name in ("embed_html", "published_at")}
    whole = {name: value for name, value in expected.items() if name not in parts}
    assert {name: card[name] for name in ["reason", *whole]} == {"reason": None} | whole
    assert all(part in card[name] for name, part in parts.items())


def test_a_provider_that_is_down_makes_an_empty_page_retryable(tmp_path):
    with internet(tmp_path) as (net, options):
        url, _ = spotify(net)["ordinary"]
        net.oembed("open.spotify.com/oembed", url, 503)
        card = crawl(tmp_path, url, render="never", **options).preview()
    assert (card["reason"], card["retryable"]) == ("no_content", True)


def test_a_user_can_take_back_one_key_of_a_bundled_rule(tmp_path):
    (rules := tmp_path / "rules.toml").write_text('["reddit.com"]\nrewrite = false')
    with internet(tmp_path) as (net, options):
        url = net.put("old.reddit.com/r/sailing/comments/abc/", "<title>My boat : r/sailing</title>")
        card = crawl(tmp_path, url, IMGSPIDER_SITE_RULES=rules, **options).preview()
    assert (card["final_url"], card["title"]) == (url, "My boat")


def test_a_harvest_stays_on_the_site_that_it_was_given(tmp_path):
    with internet(tmp_path) as (net, options):
        url = net.put("old.reddit.com/r/sailing/", "<title>Sailing</title>")
        assert crawl(tmp_path, url, depth=1, **options).preview()["final_url"] == url
