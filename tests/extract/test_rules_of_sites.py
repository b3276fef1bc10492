import gzip

import pytest

from imgspider.config.arguments import Scope
from imgspider.crawl.following import is_in_scope
from imgspider.extract.site_files.opt_outs import TdmRules, directives
from imgspider.extract.site_files.sitemaps import parse_sitemap
from imgspider.previews.oembed import read_providers
from tests.support import files


@pytest.mark.parametrize(
    ("values", "applies"),
    [
        (["otherbot: noai, noindex", "nofollow"], {"nofollow"}),
        (["otherbot: noindex, imgspider: noai"], {"noai"}),
        (["max-image-preview:large, NoAI"], {"noai"}),
        (["unavailable_after: Monday, 25 Jun 2030 15:00:00 PST, noai"], {"noai"}),
        (["none"], {"noindex", "nofollow"}),
    ],
)
def test_robots_directives(values, applies):
    assert directives(values, "imgspider") & {"noai", "noindex", "nofollow"} == applies


def test_the_first_matching_tdm_rule_wins():
    rules = TdmRules(b'[{"location": "/a/*.jpg$", "tdm-reservation": 0}, 7, {"location": "/a", "tdm-reservation": 1}]')
    assert [rules.reserves(path) for path in ("/a/b.jpg", "/a/b.jpg2", "/b")] == [False, True, False]


def test_the_packaged_registry_knows_providers_by_their_host_alone():
    providers = read_providers(None)
    assert (
        providers.endpoint_for("https://vimeo.com/1")
        == "https://vimeo.com/api/oembed.json?url=https%3A%2F%2Fvimeo.com%2F1"
    )
    assert "youtube.com/oembed?" in providers.endpoint_for("https://youtube.com/watch?v=1")
    assert providers.endpoint_for("https://evil.example/?.youtube.com/watch") is None


def test_a_damaged_sitemap_gives_what_it_can_and_entities_give_nothing():
    cut = b"\n<urlset><url><loc> /a </loc></url><url><loc>/b"
    assert list(parse_sitemap(gzip.compress(cut), "http://s/").pages) == ["http://s/a"]
    assert not parse_sitemap(
        (files.entity_bomb("urlset") + "<urlset><url><loc>/&e9;</loc></url></urlset>").encode(), "http://s/"
    ).pages


def test_a_domain_ends_at_the_public_suffix():
    hosts = ["www.a.co.uk", "shop.a.co.uk", "b.co.uk"]
    assert [is_in_scope(f"https://{host}/", "a.co.uk", Scope.HOST) for host in hosts] == [True, False, False]
    assert [is_in_scope(f"https://{host}/", "a.co.uk", Scope.DOMAIN) for host in hosts] == [True, True, False]
