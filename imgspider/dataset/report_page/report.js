const PAGE = 120;
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const number = (count) => count.toLocaleString("en");
const tabs = document.querySelectorAll("[data-view]");

// Strings become text nodes, so nothing from a page is ever parsed as HTML.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

function readable(url) {
  try {
    return url.includes("%") ? decodeURI(url) : url;
  } catch {
    return url;
  }
}

const short = (url) => readable(url).replace(/^https?:\/\//, "");
const link = (url, content = short(url)) => make("a", /^https?:\/\//.test(url) ? { href: url, title: url } : {}, content);
const small = (...content) => make("small", {}, ...content);
const stored = (row, path) => data.stores[row.output] + encodeURI(path);
const size = (row) => row.width && `${row.width}×${row.height} `;
const clock = (seconds) => new Date(seconds * 1000).toISOString().slice(seconds < 3600 ? 14 : 11, 19);
const image = (row, path, properties) =>
  path && make("img", { src: stored(row, path), loading: "lazy", alt: "", onerror: () => ($("lost").hidden = false), ...properties });
// An SVG that is opened from disk would run its scripts there.
const original = (row) => row.path && make("a", { href: stored(row, row.path.endsWith(".svg") ? row.thumbnail : row.path) }, image(row, row.thumbnail));
const foundOn = (row) => small("On ", link(row.page), " ", make("a", { href: address({ view: state().view, page: row.page }), className: "only" }, "only this page"));
const refusal = (row) => [make("span", {}, make("b", {}, row.reason), " ", link(row.url)), small(size(row), row.detail)];

const VIEWS = {
  previews: {
    columns: "url final output thumbnail title description site type price currency duration alt icon",
    draw: (row) => [
      image(row, row.thumbnail, { alt: row.alt ?? "" }),
      small(image(row, row.icon, { className: "icon" }), [row.site, row.type, row.price && `${row.price} ${row.currency ?? ""}`, row.duration && clock(row.duration)].filter(Boolean).join(" · ")),
      make("b", {}, link(row.final ?? row.url, row.title ?? undefined)),
      small(row.description),
    ],
  },
  kept: {
    columns: "url final output thumbnail page width height words path",
    draw: (row) => [original(row), small(size(row), row.words), small(link(row.url)), foundOn(row)],
  },
  duplicates: {
    columns: "url final output thumbnail page width height keptUrl path",
    draw: (row) => [
      original(row),
      small(size(row), link(row.url)),
      row.keptUrl === row.url ? small("Another row of the list with this address") : row.keptUrl ? small("A copy of ", make("a", { href: address({ view: "kept", text: row.keptUrl }) }, short(row.keptUrl))) : small("A copy of a picture in another output"),
      foundOn(row),
    ],
  },
  refused: { columns: "url final reason detail page width height", draw: (row) => [...refusal(row), foundOn(row)] },
  failed: { columns: "url final reason detail", draw: refusal },
};

// The place is kept in the address, so that Back, a reload and a bookmark all return to it.
const state = () => ({ view: data.previews.length ? "previews" : "kept", ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) });
const address = (place) => "#" + new URLSearchParams(Object.entries(place).filter(([, value]) => value));

function go(changes, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", address({ ...state(), start: 0, ...changes }));
  show();
}

// What a row is found by: its text and its addresses, but not the hashes in its paths.
function searchable(view) {
  const skipped = ["output", "thumbnail", "path", "icon"].map((name) => view.names.indexOf(name));
  return (view.texts ??= view.rows.map((row) => readable(row.filter((cell, at) => typeof cell === "string" && !skipped.includes(at)).join("\n")).normalize().toLowerCase()));
}

function matcher(text) {
  const wanted = readable(text.trim()).normalize().toLowerCase();
  if (!/\/.*\d$/.test(wanted)) return (found) => found.includes(wanted);
  // An address that ends in a number means that number: /album/1 is not /album/10.
  const pattern = new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + "(?!\\d)");
  return (found) => pattern.test(found);
}

function matching(view, { text, page, side }) {
  const [texts, matches] = text ? [searchable(view), matcher(text)] : [];
  const [pageAt, widthAt] = ["page", "width"].map((name) => view.names.indexOf(name));
  return view.rows.filter(
    (row, at) =>
      (!page || row[Math.max(pageAt, 0)] === page) &&
      (!side || widthAt < 0 || Math.min(row[widthAt], row[widthAt + 1]) >= side) &&
      (!text || matches(texts[at])),
  );
}

function show() {
  const place = state();
  const view = VIEWS[place.view] ?? VIEWS.kept;
  const rows = matching(view, place);
  const start = Math.max(0, Number(place.start) || 0);
  const shown = rows.slice(start, start + PAGE).map((row) => Object.fromEntries(view.names.map((name, at) => [name, row[at]])));
  $("rows").className = place.view;
  $("rows").replaceChildren(...shown.map((row) => make("li", {}, ...view.draw(row))));
  $("position").textContent = rows.length ? `${number(start + 1)}–${number(start + shown.length)} of ${number(rows.length)}` : "Nothing here";
  $("previous").disabled = !start;
  $("next").disabled = start + PAGE >= rows.length;
  $("filter").value = place.text ?? "";
  $("side").value = place.side ?? "";
  $("page").hidden = !place.page;
  $("page").textContent = place.page ? `${short(place.page)} ✕` : "";
  for (const tab of tabs) tab.ariaPressed = tab.dataset.view === place.view;
}

function turnPage(by) {
  go({ start: (Number(state().start) || 0) + by });
  $("filter").scrollIntoView();
}

function chart(id) {
  const most = Math.max(...data[id].map(([, count]) => count));
  $(id).parentElement.hidden = !data[id].length;
  for (const [label, count] of data[id]) {
    const bar = make("div", { className: "bar" });
    bar.style.width = `${(100 * count) / most}%`;
    $(id).append(make("tr", {}, make("td", {}, String(label)), make("td", {}, bar), make("td", {}, number(count))));
  }
}

for (const [name, view] of Object.entries(VIEWS)) Object.assign(view, { rows: data[name], names: view.columns.split(" ") });
const totals = {
  Previews: data.previews.length,
  "Images kept": data.kept.length,
  "Good images": data.byDepth.reduce((sum, [, count]) => sum + count, 0),
  Duplicates: data.duplicates.length,
  "Not kept": data.refused.length,
  "Failed links": data.failed.length,
};
$("name").textContent = data.name;
$("totals").append(...Object.entries(totals).map(([name, count]) => make("div", {}, make("dt", {}, name), make("dd", {}, number(count)))));
["byDepth", "bySite", "byReason", "byFailure"].forEach(chart);
for (const tab of tabs) tab.onclick = () => go({ view: tab.dataset.view });
$("filter").oninput = () => go({ text: $("filter").value }, true);
$("side").oninput = () => go({ side: $("side").value }, true);
$("page").onclick = () => go({ page: "" });
$("previous").onclick = () => turnPage(-PAGE);
$("next").onclick = () => turnPage(PAGE);
onhashchange = show;
show();
