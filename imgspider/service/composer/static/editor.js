// The form for a saved link. Only the fields that the person has changed are kept, and sent.

import { call, Conflict, Missing, previewsOf } from "./api.js";
import { isSame, makeChooser, pictureFields, pictureOf, picturesOf } from "./chooser.js";
import { checkLength, complain, fail, fromTemplate, once, onSubmit, say, showCard, unsaved } from "./page.js";
import { keepRemoved } from "./removed.js";

const TEXTS = ["title", "description", "site_name"];
const FACTS = "final_url page_type language price currency duration format byte_size sensitive icon_path embed_html embed_width embed_height kind".split(" ");

const only = (names, from) => Object.fromEntries(names.filter((name) => name in from).map((name) => [name, from[name]]));

// `close` is given the link as it now is.
export function editor(link, close) {
  const item = fromTemplate("link-editor");
  const form = item.querySelector("form");
  let [record, isLooking] = [{ candidates: [] }, false];
  const edits = () => unsaved.get(link.id) ?? {}; // the texts; a choice of picture; `fields` for that; `facts`; `was`
  // The saved picture is one of the page's, or stands for itself where the page no longer has it.
  const own = () => link.thumbnail_href && (picturesOf(record).find((each) => each.url === link.image_url) ?? {});
  const choice = () => ({ picture: (edits().picture?.thumbnail_path && edits().picture) || own(), none: edits().none ?? !own() });
  const offered = () => [...(own() && !own().thumbnail_path ? [own()] : []), ...picturesOf(record, edits().picture?.thumbnail_path && edits().picture)];
  const changes = () => ({ ...edits().facts, ...edits().fields, ...only(TEXTS, edits()) });

  function edit(changed) {
    const was = { ...only(TEXTS.filter((name) => name in changed), link), ...edits().was };
    unsaved.set(link.id, { ...edits(), ...changed, was });
    show();
  }

  const chooser = makeChooser(form, (chosen) => {
    const picture = pictureOf(offered(), { ...choice(), ...chosen });
    edit({ ...chosen, fields: picture && own() && isSame(picture, own()) ? null : pictureFields(record, picture) });
  });

  function show() {
    const shown = { ...link, ...(edits().fields && { thumbnail_href: null }), ...changes() };
    for (const name of TEXTS) {
      const field = form.elements[name];
      if (field.value !== (shown[name] ?? "")) field.value = shown[name] ?? "";
      checkLength(field);
    }
    showCard(item.querySelector("imgspider-card"), shown);
    chooser.show(offered(), choice(), isLooking);
  }

  async function look(refresh) {
    isLooking = true;
    try {
      let found;
      for await (found of previewsOf(link.url, refresh)) if (found.status === "ok" && !(refresh && found.pending)) (record = found), show();
      if (refresh && found.status !== "ok") complain("The page could not be read again.", found.detail);
      else if (refresh) takeNews();
    } catch (error) {
      if (refresh) fail("Not refreshed.", error);
    }
    isLooking = false;
    show();
  }

  // The page's words are offered, and nothing changes until they are saved.
  function takeNews() {
    const news = TEXTS.filter((name) => !(name in edits()) && record[name] && record[name] !== link[name]);
    edit({ ...only(news, record), facts: only(FACTS, record) });
    say(news.length ? "This is what the page says now. Save it, or cancel." : "Refreshed.");
  }

  async function showConflict(error) {
    const theirs = await call(`links/${link.id}`);
    const contested = TEXTS.filter((name) => name in edits() && theirs[name] !== (edits().was?.[name] || null));
    link = theirs;
    unsaved.set(link.id, { ...edits(), was: only(TEXTS.filter((name) => name in edits()), link) });
    keepRemoved("edit", link.title ?? link.url, { id: link.id, ...only(contested, link) }, "");
    show();
    complain(error.message, `Theirs: “${contested.map((name) => link[name] ?? "").join("”, “")}”. Save again to use yours, or cancel to keep theirs.`);
  }

  function offerToRestore() {
    const restore = (replaces) => () =>
      call(`links/${link.id}/restore?replace=${replaces}`, { method: "POST" }).then(
        () => form.requestSubmit(),
        (error) => (error instanceof Conflict ? complain("Not saved.", error.message, { "Restore this one in its place": restore(1), ...leave }) : fail("Not restored.", error)),
      );
    const leave = { "Leave it deleted": () => (cancel(), item.remove()) };
    complain("Someone has deleted this link meanwhile.", "", { "Restore it with my changes": restore(0), ...leave });
  }

  function cancel() {
    if (unsaved.get(link.id)) keepRemoved("edit", link.title ?? link.url, { id: link.id, ...edits() }, "Cancelled.");
    else say("");
    unsaved.remove(link.id);
  }

  onSubmit(form, async () => {
    if (form.ariaBusy === "true") return;
    const sent = JSON.stringify(edits());
    form.ariaBusy = true;
    try {
      link = await call(`links/${link.id}`, { method: "PATCH", body: { ...changes(), was: edits().was ?? {} } });
      say("Saved.");
      if (JSON.stringify(edits()) !== sent) return unsaved.set(link.id, { ...edits(), was: only(TEXTS, link) });
      unsaved.remove(link.id);
      close(link);
    } catch (error) {
      if (error instanceof Missing) offerToRestore();
      else await (error instanceof Conflict ? showConflict(error) : Promise.reject(error)).catch((cause) => fail("Not saved.", cause));
    } finally {
      form.ariaBusy = false;
    }
  });
  for (const name of TEXTS) form.elements[name].oninput = ({ target }) => edit({ [name]: target.value });
  // A refresh sent while the first look is under way would share its fetch, and so get the page as it was.
  const firstLook = look(false);
  form.querySelector(".refresh").onclick = once(() => firstLook.then(() => look(true)));
  form.querySelector(".cancel").onclick = once(() => (cancel(), close(link)));
  form.onkeydown = chooser.onKey;
  item.addEventListener("edited", show);
  show();
  return item;
}
