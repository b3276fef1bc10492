// Whatever comes from a page is only ever assigned as text or as a value.

const MOST_PICTURES = 20;
const PLAIN_WORDS = {
  invalid_url: "That does not look like a web link.",
  blocked_address: "That link points into a private network.",
  robots: "The site asks programs not to read that page.",
  dns: "No site has that name.",
  connection: "The site could not be reached.",
  tls: "The site's security certificate is not valid.",
  timeout: "The site took too long to answer.",
  redirect_loop: "The link goes round in circles.",
  http_error: "The site answered with an error.",
  bot_wall: "The site turns programs away.",
  consent_wall: "The site shows a cookie notice instead of the page.",
  login_wall: "That page is behind a login.",
  too_large: "That is too large to preview.",
  corrupt: "The file is damaged.",
};

const $ = (id) => document.getElementById(id);
let draft = null; // the link being edited: { url, pictures, chosen }
let latestRequest = 0;
let olderThan = null;

async function call(path, { method = "GET", body } = {}) {
  const headers = body ? { "Content-Type": "application/json" } : {};
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const response = await fetch(path, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The imgspider service is not answering.");
  });
  if (response.status === 401) {
    $("unlock").hidden = false;
    $("token").focus();
  }
  if (response.status === 204) return null;
  const reply = await response.json().catch(() => ({ error: `The service answered ${response.status}.` }));
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

function say(status) {
  $("status").textContent = status;
  $("problem").hidden = true;
}

function complain(headline, detail) {
  say("");
  $("problem").firstElementChild.textContent = headline;
  $("problem").lastElementChild.textContent = detail;
  $("problem").hidden = false;
}

const siteOf = (link) => link.site_name ?? new URL(link.final_url ?? link.url).host;

async function preview() {
  const url = $("url").value.trim();
  if (!url) return;
  const request = ++latestRequest;
  $("draft").hidden = true;
  say("Reading the link…");
  try {
    const record = await call(`preview?${new URLSearchParams({ url, candidates: "all" })}`);
    if (request !== latestRequest) return;
    if (record.status !== "ok") return complain(PLAIN_WORDS[record.reason] ?? "That link could not be read.", record.detail);
    const usable = record.candidates.filter((candidate) => candidate.thumbnail_path);
    const distinct = usable.filter((one, at) => usable.findIndex((other) => other.thumbnail_path === one.thumbnail_path) === at);
    draft = { url, pictures: distinct.slice(0, MOST_PICTURES), chosen: 0 };
    $("site").textContent = siteOf(record);
    $("title").value = record.title ?? "";
    $("description").value = record.description ?? "";
    $("none").checked = !draft.pictures.length;
    showPicture();
    $("draft").hidden = false;
    say(record.detail ?? "");
  } catch (error) {
    if (request === latestRequest) complain("No preview.", error.message);
  }
}

const chosenPicture = () => ($("none").checked ? null : draft.pictures[draft.chosen]);

function showPicture() {
  const picture = chosenPicture();
  const count = draft.pictures.length;
  $("picture").hidden = !picture;
  $("no-picture").hidden = Boolean(picture);
  if (picture) $("picture").src = `thumbnails/${picture.thumbnail_path}`;
  $("position").textContent = count ? `${draft.chosen + 1} of ${count}` : "None found";
  $("previous").disabled = $("next").disabled = count < 2;
  $("none").disabled = !count;
}

function step(by) {
  const count = draft.pictures.length;
  if (!count) return;
  draft.chosen = (draft.chosen + by + count) % count;
  $("none").checked = false;
  showPicture();
}

function startOver(status) {
  $("draft").hidden = true;
  $("url").value = "";
  $("url").focus();
  say(status);
}

async function save() {
  $("save").disabled = true;
  try {
    const body = { url: draft.url, title: $("title").value, description: $("description").value, image_url: chosenPicture()?.url ?? null };
    $("saved").prepend(card(await call("links", { method: "POST", body })));
    $("nothing").hidden = true;
    startOver("Saved.");
  } catch (error) {
    complain("Not saved.", error.message);
  } finally {
    $("save").disabled = false;
  }
}

function card(link) {
  const item = $("saved-link").content.firstElementChild.cloneNode(true);
  const title = link.title ?? link.url;
  if (link.thumbnail_href) item.querySelector("img").src = link.thumbnail_href;
  else item.querySelector("img").remove();
  item.querySelector(".site").textContent = siteOf(link);
  Object.assign(item.querySelector("a"), { href: link.url, textContent: title });
  item.querySelector(".description").textContent = link.description;
  Object.assign(item.querySelector("button"), { ariaLabel: `Delete ${title}`, onclick: () => remove(link, item) });
  return item;
}

async function remove(link, item) {
  try {
    await call(`links/${link.id}`, { method: "DELETE" });
    (item.nextElementSibling?.querySelector("a") ?? $("saved-heading")).focus();
    item.remove();
    $("nothing").hidden = $("saved").children.length > 0 || olderThan !== null;
    say("Deleted.");
  } catch (error) {
    complain("Not deleted.", error.message);
  }
}

async function loadSaved() {
  try {
    const page = await call(olderThan ? `links?before=${olderThan}` : "links");
    $("saved").append(...page.links.map(card));
    olderThan = page.next_before;
    $("more").hidden = !olderThan;
    $("nothing").hidden = $("saved").children.length > 0;
  } catch (error) {
    complain("The saved links could not be loaded.", error.message);
  }
}

function unlock() {
  sessionStorage.token = $("token").value.trim();
  $("unlock").hidden = true;
  $("url").focus();
  say("");
  loadSaved();
}

for (const [id, action] of Object.entries({ ask: preview, draft: save, unlock })) {
  $(id).onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}
$("url").oninput = (event) => event.inputType === "insertFromPaste" && preview();
$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("none").onchange = showPicture;
$("chooser").onkeydown = ({ key }) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (by) step(by);
};
$("discard").onclick = () => startOver("");
$("more").onclick = loadSaved;
loadSaved();
