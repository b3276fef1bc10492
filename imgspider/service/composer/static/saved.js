// The list of saved links.

import { call } from "./api.js";
import { editor } from "./editor.js";
import { $, fail, fromTemplate, once, say, showCard, unsaved } from "./page.js";
import { onRestore, overwrites, restore, showRemoved } from "./removed.js";

let olderThan = null;
let latestLoad = 0;

const rows = () => [...$("saved").children];
const removeOthers = (link) => rows().filter((each) => each.link.page === link.page && each.link.id !== link.id).forEach((each) => each.remove());
const nameOf = (link) => link.title ?? link.url;

function card(link) {
  const item = Object.assign(fromTemplate("saved-link"), { link });
  const part = (selector) => item.querySelector(selector);
  showCard(part("imgspider-card"), link);
  Object.assign(part("time"), { dateTime: link.saved_at, textContent: new Date(link.saved_at).toLocaleDateString(undefined, { dateStyle: "medium" }) });
  Object.assign(part(".edit"), { ariaLabel: `Edit ${nameOf(link)}`, onclick: once(() => editSaved(link)) });
  Object.assign(part(".delete"), { ariaLabel: `Delete ${nameOf(link)}`, onclick: once(() => remove(link, item)) });
  return item;
}

const form = (link) => Object.assign(editor(link, (saved) => place(card(saved), ".edit")), { link });
const row = (link) => (unsaved.get(link.id) ? form : card)(link);

// In its link's place, or on top if that is not listed; in view, and with the focus.
function place(item, focused) {
  const old = rows().find((each) => each.link.id === item.link.id);
  old ? old.replaceWith(item) : $("saved").prepend(item);
  $("nothing").hidden = true;
  item.querySelector(focused).focus({ preventScroll: true });
  item.querySelector(focused).scrollIntoView({ block: "nearest" });
}

export const editSaved = (link) => place(form(link), "textarea");

async function restoreLink(link, replaces) {
  const restored = await call(`links/${link.id}/restore?replace=${Number(replaces)}`, { method: "POST" });
  removeOthers(restored);
  place(row(restored), "button:enabled");
}

// The row keeps its place and its height, so that nothing else moves under the pointer.
async function remove(link, item) {
  try {
    await call(`links/${link.id}`, { method: "DELETE" });
  } catch (error) {
    return fail("Not deleted.", error);
  }
  const gone = Object.assign(fromTemplate("deleted-link"), { link });
  gone.style.height = `${item.offsetHeight}px`;
  gone.querySelector("bdi").textContent = nameOf(link);
  gone.querySelector("button").onclick = once(() => restore({ kind: "link", value: link }));
  place(gone, "button");
  say("Deleted.");
  showRemoved();
}

export function addSaved(link) {
  rows().find((each) => each.link.id === link.id)?.remove();
  removeOthers(link);
  $("saved").prepend(card(link));
  $("nothing").hidden = true;
  showRemoved();
}

export async function loadSaved(before = "") {
  const load = ++latestLoad;
  const words = $("search").value.trim();
  try {
    const page = await call(`links?${new URLSearchParams({ q: words, ...(before && { before }) })}`);
    if (load !== latestLoad) return;
    const listed = new Set(before ? rows().map((each) => each.link.id) : []);
    const added = page.links.filter((link) => !listed.has(link.id)).map(row);
    $("saved")[before ? "append" : "replaceChildren"](...added);
    olderThan = page.next_before;
    if (before) added[0]?.querySelector("button:enabled").focus({ preventScroll: true });
    $("more").hidden = !olderThan;
    $("nothing").hidden = rows().length > 0;
    $("nothing").textContent = words ? "No saved link has those words." : "Nothing yet. Links that you save appear here.";
  } catch (error) {
    fail("The saved links could not be loaded.", error, () => loadSaved(before));
  }
}

async function restoreEdit({ id, was, ...typed }) {
  const [link, newer] = [await call(`links/${id}`), unsaved.get(id)];
  unsaved.set(id, { ...newer, ...typed, was: { ...newer?.was, ...was } });
  editSaved(link);
  return overwrites(typed, newer) && { title: nameOf(link), value: { id, ...newer } };
}

export function startSaved() {
  onRestore("link", restoreLink);
  onRestore("edit", restoreEdit);
  $("more").onclick = once(() => loadSaved(olderThan));
  $("search").oninput = () => loadSaved();
  addEventListener("storage", () => rows().forEach((each) => each.dispatchEvent(new Event("edited"))));
  loadSaved();
}
