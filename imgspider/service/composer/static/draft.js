// The card that is being edited. A draft is what the service found, and apart from that what the person changed.

import { call, previewsOf } from "./api.js";
import { makeChooser, pictureFields, pictureOf, picturesOf } from "./chooser.js";
import { $, checkLength, complain, fail, fromTemplate, once, onSubmit, say, showCard, unsaved } from "./page.js";
import { keepRemoved, onRestore, overwrites } from "./removed.js";
import { addSaved, editSaved } from "./saved.js";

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
  no_content: "The page has nothing to show.",
  corrupt: "The file is damaged.",
};

// An address on its own is taken whole, as a browser would, unless a bracket or a sentence goes on behind it.
const WORDS_BEHIND = /^[^(]*\)\W*$|^[^[]*\]\W*$|[>"”»。、，！？）」]|,$|\w[\p{Script=Hiragana}\p{Script=Thai}]/u;

let draft = null; // { url, record, isWhole, edits: { title, description, picture, none } }
let reading = null;
const failed = new Set();
const saving = new Set();
// In the link's field the arrows step too, until the person clicks in it or changes it.
const takesArrows = (target) => (target === $("url") ? target.value === draft?.url && target.selectionStart === target.value.length : !target.matches("input, #saved *"));
const chooser = makeChooser($("draft"), edit, takesArrows);

const keyOf = (url) => `draft ${url}`;
const textOf = (card, name) => card.edits[name] ?? card.record[name] ?? "";
const offered = (card) => picturesOf(card.record, card.edits.picture);

// What is shown is what is saved.
function linkOf(card) {
  const { candidates, ...record } = card.record;
  const picture = pictureFields(card.record, pictureOf(offered(card), card.edits));
  return { ...record, ...picture, url: card.url, title: textOf(card, "title"), description: textOf(card, "description") };
}

function show() {
  $("draft").hidden = !draft;
  showOthers();
  if (!draft) return sessionStorage.removeItem("draft");
  sessionStorage.draft = JSON.stringify(draft);
  for (const name of ["title", "description"]) {
    if ($(name).value !== textOf(draft, name)) $(name).value = textOf(draft, name);
    checkLength($(name));
  }
  $("title").required = draft.record.status !== "ok";
  showCard($("card"), linkOf(draft));
  chooser.show(offered(draft), draft.edits, Boolean(reading));
  $("save").ariaDisabled = saving.has(draft.url);
}

function showOthers() {
  const others = unsaved.keys().filter((key) => key.startsWith("draft ") && key !== keyOf(draft?.url));
  $("others").replaceChildren(
    ...others.map(unsaved.get).map((other) => {
      const item = fromTemplate("other-draft");
      const [back, drop] = item.querySelectorAll("button");
      Object.assign(back, { textContent: textOf(other, "title") || other.url, onclick: () => (resume(other), $("title").focus()) });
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
  if (card && !card.isWhole) preview(card.url);
}

// Another tab may have the same draft open, so the stored edits are the true ones.
function takeStoredEdits(card) {
  if (card) card.edits = unsaved.get(keyOf(card.url))?.edits ?? card.edits;
  return card;
}

function edit(changes) {
  Object.assign(takeStoredEdits(draft).edits, changes);
  unsaved.set(keyOf(draft.url), draft);
  show();
}

function keepIfEdited() {
  if (unsaved.get(keyOf(draft.url))) unsaved.set(keyOf(draft.url), takeStoredEdits(draft));
}

const savedAt = async (url) => (await call(`links?${new URLSearchParams({ url })}`).catch(() => null))?.links[0];

async function ask(pasted = $("url").value.trim()) {
  if (!pasted) return;
  const typed = $("url").value;
  try {
    const isBare = (/^https?:\/\/\S+$/i.test(pasted) && !WORDS_BEHIND.test(pasted)) || pasted === draft?.url;
    const { links } = isBare ? { links: [] } : await call("unfurl", { method: "POST", body: { text: pasted, previews: false } });
    const url = links[0]?.url ?? pasted;
    const isBegun = url === draft?.url || unsaved.get(keyOf(url));
    const saved = !isBegun && (await savedAt(url));
    if ($("url").value !== typed) return;
    if (!saved) return preview(url);
    open(null);
    editSaved(saved);
    say("That link is saved already. Here it is.");
  } catch (error) {
    fail("No preview.", error, () => ask(pasted));
  }
}

async function preview(url, refresh = false) {
  open(draft?.url === url ? draft : unsaved.get(keyOf(url)));
  $("url").value = url;
  const { signal } = (reading = new AbortController());
  say("Reading the link…");
  try {
    let record;
    for await (record of previewsOf(url, failed.delete(url) || refresh, signal)) {
      if (signal.aborted) return;
      if (record.status !== "ok") break;
      if (record.pending && draft?.isWhole) continue; // its best picture so far may be a logo
      draft = { url, record, edits: draft?.edits ?? {} };
      keepIfEdited();
      show();
    }
    if (record.status === "ok") {
      draft.isWhole = true;
      keepIfEdited();
      return say(record.detail ?? (refresh ? "Refreshed. What you typed is kept." : ""));
    }
    failed.add(url);
    const byHand = !draft && record.reason !== "invalid_url" && (() => writeByHand(url, record));
    complain(PLAIN_WORDS[record.reason] ?? "That link could not be read.", record.detail, { "Try again": () => preview(url), "Save it with my own title": byHand });
  } catch (error) {
    if (!signal.aborted) fail("No preview.", error, () => preview(url));
  } finally {
    if (!signal.aborted) reading = null;
    show();
  }
}

function writeByHand(url, record) {
  open({ url, record: { ...record, final_url: null }, isWhole: true, edits: {} });
  say("Give it a title, and save it.");
  $("title").focus();
}

async function save() {
  const { url } = draft;
  if (saving.has(url)) return;
  saving.add(url);
  edit({});
  const sent = JSON.stringify(draft.edits);
  try {
    const [card, body] = [draft, linkOf(draft)];
    const saved = await savedAt(url);
    if (saved) return joinSaved(card, saved);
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

// Another tab or another person was quicker. What was typed and chosen here becomes a change to theirs.
function joinSaved(card, saved) {
  const typed = ["title", "description"].filter((name) => name in card.edits);
  const was = Object.fromEntries(typed.map((name) => [name, card.record[name]]));
  const isChosen = card.edits.picture || card.edits.none;
  const chosen = isChosen && { fields: pictureFields(card.record, pictureOf(offered(card), card.edits)) };
  if (typed.length || isChosen) unsaved.set(saved.id, { ...card.edits, ...chosen, was, ...unsaved.get(saved.id) });
  discard(card);
  editSaved(saved);
  say("That link was saved meanwhile. Here it is, with your changes.");
}

function startOver() {
  open(null);
  $("url").focus();
}

function discard(card) {
  takeStoredEdits(card);
  unsaved.remove(keyOf(card.url));
  if (card === draft) startOver();
  showOthers();
  keepRemoved("draft", textOf(card, "title") || card.url, card, "Discarded.");
}

// Newer typing stays where the older has none, and can itself be restored where they differ.
function restore(card) {
  const newer = unsaved.get(keyOf(card.url));
  card.edits = { ...newer?.edits, ...card.edits };
  unsaved.set(keyOf(card.url), card);
  resume(card);
  $("title").focus();
  return overwrites(card.edits, newer?.edits) && { title: textOf(newer, "title") || newer.url, value: newer };
}

export function startDraft() {
  onSubmit($("ask"), ask);
  onSubmit($("draft"), save);
  $("url").onpaste = (event) => {
    const pasted = event.clipboardData.getData("text").trim();
    if (!/https?:\/\/|www\.|(?:^|[\s(<["'])[\w-]+(?:\.[\w-]+)+(?:[/:\s)>\]]|$)/i.test(pasted)) return; // a part of a link is an edit
    event.preventDefault();
    $("url").value = pasted.replace(/\s+/g, " ");
    ask(pasted);
  };
  for (const name of ["title", "description"]) $(name).oninput = () => edit({ [name]: $(name).value });
  $("refresh").onclick = once(() => preview(draft.url, true));
  $("discard").onclick = () => discard(draft);
  document.onkeydown = chooser.onKey;
  addEventListener("storage", () => (takeStoredEdits(draft), show()));
  onRestore("draft", restore);
  resume(takeStoredEdits(JSON.parse(sessionStorage.draft ?? null)));
}
