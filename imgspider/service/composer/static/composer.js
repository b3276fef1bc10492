import { startDraft } from "./draft.js";
import { $, keepFocus, onSubmit, say, startFields } from "./page.js";
import { startRemoved } from "./removed.js";
import { loadSaved, startSaved } from "./saved.js";

onSubmit($("unlock"), () => {
  sessionStorage.token = $("token").value.trim();
  $("token").value = "";
  $("unlock").hidden = true;
  $("url").focus();
  say("");
  loadSaved();
});
keepFocus();
startFields();
startRemoved();
startDraft();
startSaved();
