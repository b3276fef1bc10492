// What the draft and the list share. Whatever comes from a page is only ever assigned as text or as a value.

import { Locked } from "./api.js";

const KINDS = { video: "Video", audio: "Audio", pdf: "PDF", file: "File", image: "Picture" };

export const $ = (id) => document.getElementById(id);
export const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);
export const siteOf = (link) => link.site_name ?? new URL(link.final_url ?? link.url).host;
export const kindName = (kind) => KINDS[kind] ?? "";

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
}

export function complain(headline, detail, retry) {
  say("");
  $("problem").querySelector("strong").textContent = headline;
  $("problem").querySelector("span").textContent = detail;
  Object.assign($("retry"), { hidden: !retry, onclick: retry });
  $("problem").hidden = false;
}

export function fail(headline, error, retry) {
  if (!(error instanceof Locked)) return complain(headline, error.message, retry);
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
