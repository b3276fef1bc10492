// Puts cards through seeded random events, with the service's answers in the test's hands, and posts what went wrong.

const problems = [];
addEventListener("error", ({ message }) => problems.push(message));
addEventListener("unhandledrejection", ({ reason }) => problems.push(String(reason)));

const LINKS = [..."abcd"].map((name) => `https://example.com/${name}`);
const previewOf = (url, more) => ({ url, status: "ok", title: `Title of ${url}`, ...more });
const settle = () => new Promise((resolve) => Object.assign(new MessageChannel(), { go() { this.port1.onmessage = resolve; this.port2.postMessage(0); } }).go());
const report = fetch.bind(window);
let requests = [];

// A reply may still arrive after its request was cancelled.
window.fetch = (address, { signal }) => {
  const { pathname, searchParams } = new URL(address);
  return new Promise((resolve, reject) => requests.push({ card: Number(pathname.split("/")[1]), url: searchParams.get("url"), signal, resolve, reject }));
};
const reply = (request, body, status = 200) => request.resolve({ ok: status === 200, status, json: async () => body });

async function play(seed) {
  const random = (count) => (seed = (seed * 48271) % 2147483647) % count;
  const pick = (list) => list[random(list.length)];
  const cards = [0, 1, 2].map((number) => {
    const card = document.body.appendChild(document.createElement("imgspider-card"));
    card.setAttribute("service", `${location.origin}/${number}`);
    return card;
  });
  const wanted = new Map(); // for each card, its link and whether that was given as a preview
  const answer = (how) => requests.length && how(requests.splice(random(requests.length), 1)[0]);
  const events = {
    url: (card, url) => (card.setAttribute("url", url), wanted.get(card)?.url === url || wanted.set(card, { url })),
    noUrl: (card) => (card.hasAttribute("url") && !wanted.get(card)?.isGiven && wanted.delete(card), card.removeAttribute("url")),
    preview: (card, url) => ((card.preview = previewOf(url, { pending: !random(3), sensitive: true, thumbnail_href: "/a.jpg" })), wanted.set(card, { url, isGiven: true })),
    noPreview: (card) => ((card.preview = null), wanted.delete(card)),
    remove: (card) => card.remove(),
    move: (card) => document.body.prepend(card),
    focus: (card) => card.shadowRoot.querySelector(pick(["a", "button"]))?.focus(),
    attribute: (card) => card.setAttribute(pick(["token", "language"]), pick(["de", "ar"])),
    ok: () => answer((request) => reply(request, previewOf(request.url))),
    pending: () => answer((request) => reply(request, previewOf(request.url, { pending: true }))),
    dead: () => answer((request) => reply(request, { url: request.url, status: "failed", http_status: 404 })),
    busy: () => answer((request) => reply(request, {}, 503)),
    away: () => answer((request) => request.reject(new TypeError("offline"))),
  };
  const story = [];
  const check = (holds, what) => holds || problems.push(`${what}, after ${story.slice(-8).join(" ")}`);
  for (let step = 0; step < 150; step++) {
    const name = pick(Object.keys(events));
    story.push(name);
    events[name](pick(cards), pick(LINKS));
    if (random(2)) await settle();
    cards.forEach((card, number) => {
      const [url, anchor] = [wanted.get(card)?.url, card.shadowRoot.querySelector("a")];
      check(anchor?.href === url && [url, `Title of ${url}`].includes(anchor?.textContent), `${anchor?.textContent} is shown for ${url}`);
      const open = requests.filter((each) => each.card === number && !each.signal.aborted);
      check(open.length <= Number(card.isConnected) && open.every((each) => each.url === url), "an unwanted request is open");
    });
  }
  for (const card of cards) document.body.append(card), card.setAttribute("token", "right");
  await settle();
  for (const request of requests.splice(0)) reply(request, previewOf(request.url));
  await settle();
  for (const card of cards) check(card.state === (wanted.has(card) ? "shown" : "empty"), `it ends as ${card.state}`), card.remove();
  return story.length;
}

onload = async () => {
  let events = 0;
  for (let seed = 1; seed <= 30; seed++) events += await play(seed * 7919);
  report(`/result?${new URLSearchParams({ json: JSON.stringify({ events, problems: problems.slice(0, 5) }) })}`);
};
