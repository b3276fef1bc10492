// The list of saved links.

import { call } from "./api.js";
import { $, checkLength, fail, fromTemplate, kindName, once, onSubmit, say, siteOf, unsaved } from "./page.js";
import { keepRemoved, onRestore, showRemoved } from "./removed.js";

let olderThan = null;
let latestLoad = 0;

function card(link) {
  const item = fromTemplate("saved-link");
  const part = (selector) => item.querySelector(selector);
  const title = link.title ?? link.url;
  if (link.thumbnail_href) part("img").src = link.thumbnail_href;
  else part("img").remove();
  part(".site bdi").textContent = siteOf(link);
  part(".facts").textContent = kindName(link.kind);
  Object.assign(part("time"), { dateTime: link.saved_at, textContent: new Date(link.saved_at).toLocaleDateString(undefined, { dateStyle: "medium" }) });
  Object.assign(part("a"), { href: link.url, textContent: title });
  part(".description").textContent = link.description;
  Object.assign(part(".edit"), { ariaLabel: `Edit ${title}`, onclick: once(() => replace(item, editor(link), "textarea")) });
  Object.assign(part(".delete"), { ariaLabel: `Delete ${title}`, onclick: once(() => remove(link, item)) });
  return item;
}

function replace(item, by, focused) {
  item.replaceWith(by);
  by.querySelector(focused).focus();
}

function editor(link) {
  const item = fromTemplate("link-editor");
  const form = item.querySelector("form");
  const { title, description } = form.elements;
  const typed = () => ({ title: title.value, description: description.value });
  const start = unsaved.get(link.id) ?? link;
  [title.value, description.value] = [start.title ?? "", start.description ?? ""];
  [title, description].forEach(checkLength);
  form.querySelector("bdi").textContent = siteOf(link);
  form.oninput = () => unsaved.set(link.id, typed());
  const close = (shown) => {
    unsaved.remove(link.id);
    replace(item, card(shown), ".edit");
  };
  form.querySelector(".quiet").onclick = once(() => {
    if (unsaved.get(link.id)) keepRemoved("edit", link.title ?? link.url, { id: link.id, ...typed() }, "Cancelled.");
    close(link);
  });
  onSubmit(form, async () => {
    form.inert = true;
    try {
      close(await call(`links/${link.id}`, { method: "PATCH", body: typed() }));
      say("Saved.");
    } catch (error) {
      form.inert = false;
      fail("Not saved.", error);
    }
  });
  return item;
}

// The row keeps its place and its height, so that nothing else moves under the pointer.
async function remove(link, item) {
  try {
    await call(`links/${link.id}`, { method: "DELETE" });
  } catch (error) {
    return fail("Not deleted.", error);
  }
  const gone = fromTemplate("deleted-link");
  gone.style.height = `${item.offsetHeight}px`;
  gone.querySelector("bdi").textContent = link.title ?? link.url;
  gone.querySelector("button").onclick = once(() =>
    call(`links/${link.id}/restore`, { method: "POST" }).then(
      (restored) => replace(gone, card(restored), "a"),
      (error) => fail("Not restored.", error),
    ),
  );
  replace(item, gone, "button");
  say("Deleted.");
  showRemoved();
}

export function addSaved(link) {
  $("saved").prepend(card(link));
  $("nothing").hidden = true;
}

export async function loadSaved(before = "") {
  const load = ++latestLoad;
  const words = $("search").value.trim();
  try {
    const page = await call(`links?${new URLSearchParams({ q: words, ...(before && { before }) })}`);
    if (load !== latestLoad) return;
    $("saved")[before ? "append" : "replaceChildren"](...page.links.map((link) => (unsaved.get(link.id) ? editor : card)(link)));
    olderThan = page.next_before;
    $("more").hidden = !olderThan;
    $("nothing").hidden = $("saved").children.length > 0;
    $("nothing").textContent = words ? "No saved link has those words." : "Nothing yet. Links that you save appear here.";
  } catch (error) {
    fail("The saved links could not be loaded.", error, () => loadSaved(before));
  }
}

export function startSaved() {
  onRestore("link", (link) => call(`links/${link.id}/restore`, { method: "POST" }).then(() => loadSaved()));
  onRestore("edit", ({ id, ...typed }) => {
    unsaved.set(id, typed);
    return loadSaved();
  });
  $("more").onclick = once(() => loadSaved(olderThan));
  $("search").oninput = () => loadSaved();
  loadSaved();
}
