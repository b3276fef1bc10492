import { startDraft } from "./draft.js";
import { $, onSubmit, say } from "./page.js";
import { loadSaved, startSaved } from "./saved.js";

onSubmit($("unlock"), () => {
  sessionStorage.token = $("token").value.trim();
  $("token").value = "";
  $("unlock").hidden = true;
  $("url").focus();
  say("");
  loadSaved();
});
startDraft();
startSaved();
