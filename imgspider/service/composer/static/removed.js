// The way back for what was deleted, discarded or cancelled.

import { call, Conflict } from "./api.js";
import { $, complain, fail, fromTemplate, once, say, unsaved } from "./page.js";

const MOST_KEPT = 20;
const WORDS = { draft: "Discarded draft:", edit: "Cancelled edit:", link: "Deleted link:" };
const restorers = {};

const kept = () => unsaved.get("removed") ?? [];

export const overwrites = (older, newer = {}) =>
  Object.entries(newer ?? {}).some(([name, value]) => name !== "was" && name in older && JSON.stringify(older[name]) !== JSON.stringify(value));

// `restore` gives the newer typing that it has put aside, if any.
export function onRestore(kind, restore) {
  restorers[kind] = restore;
}

// The service keeps deleted links; what was only typed is kept in the browser.
export function keepRemoved(kind, title, value, status) {
  const entry = { id: Math.random(), kind, title, value, at: new Date().toISOString() };
  unsaved.set("removed", [entry, ...kept()].slice(0, MOST_KEPT));
  say(status, () => restore(entry));
  showRemoved();
}

export async function restore({ id, kind, value }, replaces = false) {
  let displaced;
  try {
    displaced = await restorers[kind](value, replaces);
  } catch (error) {
    if (!(error instanceof Conflict)) return fail("Not restored.", error);
    const ways = { "Keep theirs": () => say(""), "Restore this one in its place": () => restore({ id, kind, value }, true) };
    return complain("Not restored.", error.message, ways);
  }
  unsaved.set("removed", kept().filter((each) => each.id !== id));
  if (displaced) return keepRemoved(kind, displaced.title, displaced.value, "Restored, in place of what you typed later.");
  say("Restored.");
  showRemoved();
}

function row(entry) {
  const item = fromTemplate("removed-item");
  if (entry.at) Object.assign(item.querySelector("time"), { dateTime: entry.at, textContent: new Date(entry.at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }) });
  item.querySelector("span").textContent = WORDS[entry.kind];
  item.querySelector("bdi").textContent = entry.title;
  item.querySelector("button").onclick = once(() => restore(entry));
  return item;
}

export async function showRemoved() {
  if (!$("bin").open) return;
  try {
    const links = [];
    for (let before = ""; before !== null; ) {
      const page = await call(`links?deleted=1&before=${before}`);
      links.push(...page.links.map((link) => ({ kind: "link", title: link.title ?? link.url, value: link, at: link.deleted_at })));
      before = page.next_before;
    }
    const rows = [...kept(), ...links].sort((first, second) => new Date(second.at ?? 0) - new Date(first.at ?? 0)).map(row);
    $("removed").replaceChildren(...(rows.length ? rows : ["Nothing."]));
  } catch (error) {
    fail("The deleted links could not be loaded.", error, showRemoved);
  }
}

export function startRemoved() {
  $("bin").ontoggle = showRemoved;
}
