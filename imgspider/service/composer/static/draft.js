// The card that is being edited. A draft is what the service found, and apart from that what the person changed.

import { call, lines } from "./api.js";
import { $, checkLength, complain, fail, fromTemplate, kindName, once, onSubmit, say, siteOf, unsaved } from "./page.js";
import { keepRemoved, onRestore } from "./removed.js";
import { addSaved } from "./saved.js";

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

let draft = null; // { url, record, isWhole, edits: { title, description, picture, none } }
let reading = null;
const failed = new Set();
const saving = new Set();

const keyOf = (url) => `draft ${url}`;
const textOf = (card, name) => card.edits[name] ?? card.record[name] ?? "";

function picturesOf({ record, edits }) {
  const byPath = new Map(record.candidates.filter((each) => each.thumbnail_path).map((each) => [each.thumbnail_path, each]));
  const pictures = [...byPath.values()].slice(0, MOST_PICTURES);
  const isListed = pictures.some((each) => each.thumbnail_path === edits.picture?.thumbnail_path);
  return edits.picture && !isListed ? [edits.picture, ...pictures] : pictures;
}

const pictureOf = (card) => (card.edits.none ? null : (card.edits.picture ?? picturesOf(card)[0] ?? null));
const positionOf = (card) => Math.max(0, picturesOf(card).findIndex((each) => each.thumbnail_path === card.edits.picture?.thumbnail_path));

function clockTime(seconds) {
  const rest = new Date(seconds * 1000).toISOString().slice(14, 19);
  return seconds < 3600 ? rest : `${Math.floor(seconds / 3600)}:${rest}`;
}

function factsOf(record) {
  const { duration, byte_size: bytes } = record;
  return [
    kindName(record.page_type) || kindName(record.kind),
    record.kind === "file" && record.format?.toUpperCase(),
    duration && clockTime(duration),
    bytes && (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`),
    record.price && `${record.price} ${record.currency ?? ""}`,
  ].filter(Boolean);
}

function show() {
  $("draft").hidden = !draft;
  showOthers();
  if (!draft) return sessionStorage.removeItem("draft");
  sessionStorage.draft = JSON.stringify(draft);
  const [{ record }, count, picture] = [draft, picturesOf(draft).length, pictureOf(draft)];
  $("site").textContent = siteOf(record);
  $("facts").textContent = factsOf(record).join(" · ");
  for (const name of ["title", "description"]) {
    if ($(name).value !== textOf(draft, name)) $(name).value = textOf(draft, name);
    checkLength($(name));
  }
  for (const [id, path] of [["icon", record.icon_path], ["picture", picture?.thumbnail_path]]) {
    $(id).hidden = !path;
    if (path) $(id).src = `thumbnails/${path}`;
  }
  $("picture").alt = (picture?.thumbnail_path === record.thumbnail_path && record.thumbnail_alt) || "The chosen thumbnail";
  $("no-picture").hidden = Boolean(picture);
  $("position").textContent = count ? `${positionOf(draft) + 1} of ${count}` : reading ? "Looking…" : "None found";
  $("previous").disabled = $("next").disabled = count < 2;
  Object.assign($("none"), { disabled: !count, checked: !picture });
  $("save").disabled = saving.has(draft.url);
}

function showOthers() {
  const others = unsaved.keys().filter((key) => key.startsWith("draft ") && key !== keyOf(draft?.url));
  $("others").replaceChildren(
    ...others.map(unsaved.get).map((other) => {
      const item = fromTemplate("other-draft");
      const [back, drop] = item.querySelectorAll("button");
      Object.assign(back, { textContent: textOf(other, "title") || other.url, onclick: () => resume(other) });
      drop.onclick = once(() => discard(other));
      return item;
    }),
  );
}

function open(card) {
  reading?.abort();
  reading = null;
  draft = card;
  $("url").value = card?.url ?? "";
  show();
}

// A draft that was left while its pictures were coming looks for them again.
function resume(card) {
  open(card);
  if (card && !card.isWhole) preview();
}

function edit(changes) {
  Object.assign(draft.edits, changes);
  unsaved.set(keyOf(draft.url), draft);
  show();
}

function keepIfEdited() {
  if (unsaved.get(keyOf(draft.url))) unsaved.set(keyOf(draft.url), draft);
}

function step(by) {
  const pictures = picturesOf(draft);
  if (pictures.length) edit({ picture: pictures.at((positionOf(draft) + by) % pictures.length), none: false });
}

async function preview() {
  const url = $("url").value.trim();
  if (!url) return;
  open(draft?.url === url ? draft : unsaved.get(keyOf(url)));
  $("url").value = url;
  const { signal } = (reading = new AbortController());
  say("Reading the link…");
  try {
    let record;
    const query = new URLSearchParams({ url, candidates: "all", stream: 1, refresh: Number(failed.delete(url)) });
    for await (record of lines(`preview?${query}`, signal)) {
      if (signal.aborted) return;
      if (record.status !== "ok") break;
      draft = { url, record, edits: draft?.edits ?? {} };
      keepIfEdited();
      show();
    }
    if (record.status === "ok") {
      draft.isWhole = true;
      keepIfEdited();
      return say(record.detail ?? "");
    }
    failed.add(url);
    complain(PLAIN_WORDS[record.reason] ?? "That link could not be read.", record.detail, preview);
  } catch (error) {
    if (!signal.aborted) fail("No preview.", error, preview);
  } finally {
    if (!signal.aborted) reading = null;
    show();
  }
}

async function save() {
  const { url, record } = draft;
  if (saving.has(url)) return;
  const picture = pictureOf(draft);
  const body = { url, title: textOf(draft, "title"), description: textOf(draft, "description"), site_name: record.site_name };
  Object.assign(body, { image_url: picture?.url ?? null, thumbnail_path: picture?.thumbnail_path ?? null });
  body.kind = kindName(record.page_type) ? record.page_type : record.kind;
  saving.add(url);
  edit({});
  const sent = JSON.stringify(draft.edits);
  try {
    addSaved(await call("links", { method: "POST", body }));
    // Whatever has been typed or pasted since is left alone.
    if (JSON.stringify(unsaved.get(keyOf(url))?.edits) === sent) {
      unsaved.remove(keyOf(url));
      if (draft?.url === url && $("url").value.trim() === url) startOver();
    }
    say("Saved.");
  } catch (error) {
    fail("Not saved.", error);
  } finally {
    saving.delete(url);
    show();
  }
}

function startOver() {
  open(null);
  $("url").focus();
}

function discard(card) {
  unsaved.remove(keyOf(card.url));
  if (card === draft) startOver();
  showOthers();
  keepRemoved("draft", textOf(card, "title") || card.url, card, "Discarded.");
}

export function startDraft() {
  onSubmit($("ask"), preview);
  onSubmit($("draft"), save);
  $("url").onpaste = (event) => {
    const pasted = event.clipboardData.getData("text").trim();
    const link = /^<?(?:https?:\/\/|[\w-]+(?:\.[\w-]+)+(?:[/:]|$))/i.test(pasted) ? pasted : pasted.match(/\s(https?:\/\/\S*[^\s.,!?])/i)?.[1];
    if (!link) return; // a part of a link is an edit
    event.preventDefault();
    $("url").value = link;
    preview();
  };
  for (const name of ["title", "description"]) $(name).oninput = () => edit({ [name]: $(name).value });
  $("previous").onclick = () => step(-1);
  $("next").onclick = () => step(1);
  $("none").onchange = () => edit({ none: $("none").checked });
  $("discard").onclick = () => discard(draft);
  // In the link's field the arrows step too, until the person clicks in it or changes it.
  document.onkeydown = (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const { target } = event;
    const isTyping = target === $("url") ? target.value !== draft?.url || target.selectionStart < target.value.length : target.matches("textarea, input:not([type=checkbox])");
    if (!by || !draft || isTyping || event.altKey || event.shiftKey || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    step(by);
  };
  onRestore("draft", (card) => {
    resume(card);
    edit({});
  });
  resume(JSON.parse(sessionStorage.draft ?? null));
}
