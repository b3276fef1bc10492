// What the draft and the list share. Whatever comes from a page is only ever assigned as text or as a value.

import { Locked } from "./api.js";

export const $ = (id) => document.getElementById(id);
export const fromTemplate = (id) => document.importNode($(id).content.firstElementChild, true);

// A card is drawn again only if it has changed, so that typing neither reloads its picture nor stops its player.
export function showCard(card, link) {
  const stored = (path) => path && `thumbnails/${path}`;
  const preview = { ...link, title: link.title || null, icon_href: stored(link.icon_path) };
  if ("thumbnail_path" in link) preview.thumbnail_href = stored(link.thumbnail_path);
  if (JSON.stringify(card.preview) !== JSON.stringify(preview)) card.preview = preview;
}

// The second click of a double click lands on whatever the first one put there.
export const once = (action) => (event) => event.detail < 2 && action();

export function onSubmit(form, action) {
  form.onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}

// A text that is too long is kept whole, and stops the form; `maxlength` would cut a paste without a word.
export function startFields() {
  $("dismiss").onclick = () => say("");
  document.addEventListener("keydown", ({ key }) => key === "Escape" && say(""));
  document.addEventListener("input", ({ target }) => target.dataset.most && checkLength(target));
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !event.target.matches(".title")) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  });
}

export function checkLength(field) {
  const over = [...field.value].length - field.dataset.most;
  field.setCustomValidity(over > 0 ? `This is ${over} characters too long.` : "");
}

export function say(status, undo) {
  $("status").textContent = status;
  if (undo) $("status").append(" ", Object.assign(fromTemplate("undo"), { onclick: once(undo) }));
  $("problem").hidden = true;
  $("dismiss").hidden = !status;
}

// `ways` has a button's label for each thing that the person can do about it.
export function complain(headline, detail, ways = {}) {
  say("");
  $("problem").querySelector("strong").textContent = headline;
  $("problem").querySelector("span").textContent = detail;
  const offered = Object.entries(ways).filter(([, action]) => action);
  $("ways").replaceChildren(...offered.map(([textContent, action]) => Object.assign(fromTemplate("way"), { textContent, onclick: once(action) })));
  $("problem").hidden = $("dismiss").hidden = false;
}

// When the control that had the focus goes, the focus passes to the nearest one around its place.
export function keepFocus() {
  let [last, around] = [null, []];
  const isUsable = (element) => element.isConnected && !element.disabled && element.checkVisibility();
  document.addEventListener("focusin", (event) => {
    if (!event.target.closest("#messages")) around = event.composedPath().filter((each) => each instanceof Element);
    last = event.target;
  });
  new MutationObserver(() => {
    if (!last || isUsable(last) || ![last, document.body].includes(document.activeElement)) return;
    const controls = around.flatMap((each) => [each, ...each.querySelectorAll("*")].filter((one) => one.matches("input, textarea, button, summary")));
    (controls.find(isUsable) ?? $("url")).focus({ preventScroll: true });
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden", "disabled"] });
}

export function fail(headline, error, retry) {
  if (!(error instanceof Locked)) return complain(headline, error.message, { "Try again": retry });
  complain(error.message, "");
  $("unlock").hidden = false;
  $("token").focus();
}

// What a person has typed, kept in the browser until it is saved.
export const unsaved = {
  get: (key) => JSON.parse(localStorage.getItem(`unsaved ${key}`)),
  set: (key, value) => localStorage.setItem(`unsaved ${key}`, JSON.stringify(value)),
  remove: (key) => localStorage.removeItem(`unsaved ${key}`),
  keys: () => Object.keys(localStorage).filter((key) => key.startsWith("unsaved ")).map((key) => key.slice("unsaved ".length)),
};
