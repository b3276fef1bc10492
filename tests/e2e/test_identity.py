"""Who we say that we are: the User-Agent, the operator's address, and signatures that Cloudflare's library verifies."""

import json
import os
import subprocess
import sys
from base64 import b64decode, urlsafe_b64decode
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from tests.conftest import program
from tests.support.pictures import PROSE, page, photo
from tests.support.runs import crawl, run
from tests.support.service import Service

AGENT = "https://bot.example.com"
DIRECTORY = "/.well-known/http-message-signatures-directory"
VERIFY = """
import {verify, jwkToKeyID, helpers} from "web-bot-auth";
import {verifierFromJWK} from "web-bot-auth/crypto";
const [key, requests] = JSON.parse(process.argv[1]), verifier = await verifierFromJWK(key);
const id = await jwkToKeyID(key, helpers.WEBCRYPTO_SHA256, helpers.BASE64URL_DECODE), verdicts = [];
for (const [url, headers] of requests)
    verdicts.push(await verify(new Request(url, {headers}), verifier).then(() => true, () => false));
console.log(JSON.stringify([id, verdicts]));
"""


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    file = tmp_path_factory.mktemp("key") / "key.pem"
    subprocess.run(["openssl", "genpkey", "-algorithm", "ed25519", "-out", file], check=True)
    return {"IMGSPIDER_SIGNING_KEY": file, "IMGSPIDER_SIGNATURE_AGENT": AGENT}


@pytest.fixture(scope="module")
def directory(key, tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service"), IMGSPIDER_SERVE_TOKEN="secret", **key) as service:
        return service.get(DIRECTORY)


def verified(public_key, requests):
    if not Path(sys.prefix, "node_modules/web-bot-auth").exists():
        assert not os.environ.get("CI"), "CI must install web-bot-auth"
        pytest.skip(f"run: npm install --prefix {sys.prefix} web-bot-auth")
    done = run(
        [
            program("node"),
            "--experimental-global-webcrypto",
            "--input-type=module",
            "--eval",
            VERIFY,
            json.dumps([public_key, requests]),
        ],
        cwd=sys.prefix,
    )
    assert not done.returncode, done.stderr
    return json.loads(done.stdout)


def signed(origin, seen):
    return origin + seen.path, {
        name: seen.headers[name] for name in ("Signature", "Signature-Input", "Signature-Agent")
    }


def test_every_request_verifies_for_its_own_host_alone(key, directory, web, other_web, tmp_path):
    other_web.put("/page", page(body=f'{PROSE}<img src="{other_web.image("/a.jpg", photo(1))}">'))
    crawl(tmp_path, web.redirect("/short", other_web.origin + "/page"), **key)
    requests = [signed(each.origin, seen) for each in (web, other_web) for seen in each.requests]
    (public_key,) = directory.json["keys"]
    key_id, verdicts = verified(public_key, [*requests, signed(other_web.origin, web.requests[0])])
    assert len(requests) >= 5 and verdicts == [True] * len(requests) + [False]
    assert key_id == public_key["kid"] and requests[0][1]["Signature-Agent"] == f'"{AGENT}"'


def test_the_browser_signs_what_it_asks_of_the_pages_host(chromium, key, directory, web, tmp_path):
    web.put("/app.js", f"root.innerHTML = '{PROSE}'", "text/javascript")
    crawl(tmp_path, web.put("/", page("App", '<div id="root"></div><script src="/app.js"></script>')), **key)
    assert verified(directory.json["keys"][0], [signed(web.origin, *web.asked("/app.js"))])[1] == [True]


def test_the_directory_is_signed_for_its_own_origin(directory):
    (public_key,), parameters = directory.json["keys"], directory.headers["Signature-Input"].removeprefix("sig1=")
    base = f'"@authority";req: bot.example.com\n"@signature-params": {parameters}'
    verifier = Ed25519PublicKey.from_public_bytes(urlsafe_b64decode(public_key["x"] + "="))
    verifier.verify(b64decode(directory.headers["Signature"].split(":")[1]), base.encode())
    assert 'tag="http-message-signatures-directory"' in parameters and "d" not in public_key


def test_a_label_gives_the_form_of_the_current_draft(key, web, tmp_path):
    crawl(tmp_path, web.put("/", page()), **key | {"IMGSPIDER_SIGNATURE_AGENT": f"ours={AGENT}"})
    headers = web.requests[0].headers
    assert headers["Signature-Agent"] == f'ours="{AGENT}"'
    assert headers["Signature-Input"].startswith('ours=("@authority" "signature-agent";key="ours");')


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"IMGSPIDER_SIGNATURE_AGENT": ""}, "needed together"),
        ({"IMGSPIDER_SIGNATURE_AGENT": "bot.example.com"}, "https origin"),
        ({"IMGSPIDER_SIGNING_KEY": __file__}, "Ed25519"),
        ({"IMGSPIDER_CONTACT": "ops@example.com)\r\nX: y"}, "e-mail address"),
    ],
)
def test_a_bad_setting_stops_the_start_with_one_line(key, web, tmp_path, change, message):
    said = crawl(tmp_path, web.origin, status=2, **key | change).stderr
    assert message in said and said.count("\n") == 1 and not web.requests


def test_the_user_agent_says_bot_and_gives_the_contact_from_the_environment(web, tmp_path):
    crawl(tmp_path, web.put("/", page()), environment={"IMGSPIDER_CONTACT": "https://example.com/bot"})
    (agent,) = {each.headers["User-Agent"] for each in web.requests}
    assert agent.startswith("imgspider/") and agent.endswith(" bot; +https://example.com/bot)")


@pytest.mark.parametrize(("links", "contact", "times"), [(1000, "", 1), (1000, "ops@example.com", 0), (20, "", 0)])
def test_a_large_crawl_asks_once_for_a_contact(web, tmp_path, links, contact, times):
    web.put("/robots.txt", "User-agent: *\nDisallow: /", "text/plain")
    said = crawl(tmp_path, [f"{web.origin}/{at}" for at in range(links)], IMGSPIDER_CONTACT=contact).stderr
    assert said.count("Set IMGSPIDER_CONTACT") == times


def test_the_service_asks_for_a_contact(tmp_path):
    with Service(tmp_path, warns="Set IMGSPIDER_CONTACT", IMGSPIDER_CONTACT="") as service:
        assert service.get(DIRECTORY).status == 404
