// Step through a link's pictures. A choice is { picture, none }, and an empty one means the best.

import { fromTemplate } from "./page.js";

const MOST_PICTURES = 20;
const PICTURE_FIELDS = ["layout", ..."width height alt placeholder color kind focus".split(" ").map((name) => `thumbnail_${name}`)];

export const isSame = (first, second) => first?.thumbnail_path === second?.thumbnail_path;

export function picturesOf(record, chosen) {
  const byPath = new Map(record.candidates.filter((each) => each.thumbnail_path).map((each) => [each.thumbnail_path, each]));
  const pictures = [...byPath.values()].slice(0, MOST_PICTURES);
  return chosen && !pictures.some((each) => isSame(each, chosen)) ? [chosen, ...pictures] : pictures;
}

export const pictureOf = (pictures, choice) => (choice.none ? null : (choice.picture ?? pictures[0] ?? null));

// What a saved link holds of a picture. The record describes only the one that it picked itself.
export function pictureFields(record, picture) {
  const own = { thumbnail_width: picture?.width, thumbnail_height: picture?.height, layout: picture?.width >= Math.max(480, 1.2 * picture?.height) ? "large" : "small" };
  const described = isSame(record, picture) ? record : own;
  const fields = Object.fromEntries(PICTURE_FIELDS.map((name) => [name, (picture && described[name]) ?? null]));
  return { ...fields, image_url: picture?.url ?? null, thumbnail_path: picture?.thumbnail_path ?? null };
}

// It goes into `form`, beside the card, and takes the arrow keys there. `alsoIn` says where else it takes them.
export function makeChooser(form, onChoice, alsoIn = () => false) {
  const element = fromTemplate("chooser");
  const [previous, next] = element.querySelectorAll("button");
  const [position, none] = [element.querySelector("output"), element.querySelector("input")];
  let [pictures, at, isNone] = [[], 0, false];
  // From no thumbnail, the first step forwards is to the picture that was left.
  const step = (by) => pictures.length && onChoice({ picture: pictures.at((at + (isNone && by > 0 ? 0 : by)) % pictures.length), none: false });
  previous.onclick = () => step(-1);
  next.onclick = () => step(1);
  none.onchange = () => onChoice({ none: none.checked, ...(!none.checked && { picture: pictures[at] }) });
  form.querySelector("imgspider-card").after(element);

  function onKey(event) {
    const [by, { target }] = [{ ArrowLeft: -1, ArrowRight: 1 }[event.key], event];
    const isOurs = form.contains(target) ? !target.matches("textarea, input:not([type=checkbox])") : alsoIn(target);
    if (!by || !isOurs || form.hidden || event.altKey || event.shiftKey || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    step(by);
  }

  function show(offered, choice, isLooking) {
    // While a person steps through them, pictures keep their places, and those that come later go last.
    const place = (picture) => pictures.findIndex((each) => isSame(each, picture)) >>> 0;
    pictures = choice.picture ? offered.toSorted((first, second) => place(first) - place(second)) : offered;
    [at, isNone] = [Math.max(0, pictures.findIndex((each) => choice.picture && isSame(each, choice.picture))), Boolean(choice.none)];
    position.textContent = pictures.length ? `${isNone ? "None" : at + 1} of ${pictures.length}` : isLooking ? "Looking…" : "None found";
    element.querySelector(".coming").hidden = !(isLooking && pictures.length);
    previous.disabled = next.disabled = pictures.length < (isNone ? 1 : 2);
    Object.assign(none, { disabled: !pictures.length, checked: isNone });
  }

  return { show, onKey };
}
