const PAGE = 120;
const MOST_CHOICES = 500;
const MOST_PAGES_LISTED = 100;
const FIELDS = { filter: "text", side: "side", site: "site", kind: "kind" };
const $ = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en");
const tabs = document.querySelectorAll("[data-view]");

// Strings become text nodes, so nothing from a page is ever parsed as HTML.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

const link = (url, content = short(url)) => make("a", /^https?:\/\//.test(url) ? { href: url, title: url } : {}, content);
const small = (...content) => make("small", {}, ...content);
const size = (row) => row.width && `${row.width}×${row.height} `;

// An output may have several stores, so each way to one is tried until the picture loads.
function image(row, path, properties) {
  if (!path) return null;
  const ways = [...data.stores[row.output]];
  const element = make("img", { loading: "lazy", alt: "", ...properties });
  element.onerror = () => {
    if (!ways.length) return ($("lost").hidden = false);
    element.src = (element.way = ways.shift()) + encodeURI(path);
    element.onway?.();
  };
  element.onerror();
  return element;
}

function card(row) {
  const [element, ways] = [make("imgspider-card"), [...(data.stores[row.output] ?? [])]];
  const show = (way) => {
    const href = (path) => way && path && way + encodeURI(path);
    const { url, title, description, price, currency, duration, layout, sensitive, language } = row;
    const picture = { thumbnail_href: href(row.thumbnail), thumbnail_alt: row.alt, thumbnail_kind: row.kind, thumbnail_focus: row.focus };
    const shape = { layout, thumbnail_width: row.width, thumbnail_height: row.height };
    const page = { final_url: row.final, site_name: row.site, page_type: row.type, icon_href: href(row.icon) };
    element.preview = { url, title, description, price, currency, duration, sensitive, language, ...picture, ...shape, ...page };
  };
  element.addEventListener("pictureerror", () => (ways.length ? show(ways.shift()) : ($("lost").hidden = false)));
  show(ways.shift());
  return element;
}

// The pictures of an adult page are covered, as its card's is, and are not loaded until then.
function covered(row) {
  if (!row.path || !row.pages.some((page) => adultPages.has(page))) return original(row);
  const cover = make("button", { className: "cover" }, "Sensitive: show");
  cover.onclick = () => {
    const shown = original(row);
    shown.onclick = (event) => event.detail < 2; // or the second click of a double click would open the file
    cover.replaceWith(shown);
    shown.focus();
  };
  return cover;
}

function original(row) {
  const thumbnail = row.path && image(row, row.thumbnail ?? row.path);
  if (!thumbnail) return null;
  const anchor = make("a", {}, thumbnail);
  // An SVG that is opened from disk would run its scripts there.
  const opened = row.path.endsWith(".svg") ? row.thumbnail : row.path;
  thumbnail.onway = () => opened && (anchor.href = thumbnail.way + encodeURI(opened));
  thumbnail.onway();
  return anchor;
}

const onPage = (page) => small("On ", link(page), " ", make("a", { href: address({ view: state().view, page }), className: "only" }, "only this page"));
const foundOn = (row) => onPage(row.pages.find((page) => page === state().page) ?? row.pages[0]);
const counted = (count, name) => `${number(count)} ${name}${count === 1 ? "" : "s"}`;
const more = (row) =>
  (row.texts.length || row.pages.length > 1 || row.creator) &&
  make(
    "details",
    {},
    make("summary", {}, `${counted(row.texts.length, "text")}, ${counted(row.pages.length, "page")}`),
    row.creator && small("By ", row.creator),
    ...row.texts.map(([text, source]) => small(make("b", {}, source), " ", text)),
    ...(row.pages.length > 1 ? row.pages.slice(0, MOST_PAGES_LISTED).map((page) => small("On ", link(page))) : []),
    row.pages.length > MOST_PAGES_LISTED && small(`And on ${counted(row.pages.length - MOST_PAGES_LISTED, "more page")}`),
  );
const annotations = (row) =>
  row.scores && make("span", {}, small(`${row.kind} · ${row.scores}`, row.group && make("a", { href: address({ view: "kept", text: row.group }), className: "only" }, "its near copies")));
const refusal = (row) => [make("span", {}, make("b", {}, row.reason), " ", link(row.url)), small(size(row), row.detail)];

const VIEWS = {
  previews: {
    columns: "url final output thumbnail title description site type price currency duration alt icon kind picture overLimit layout width height focus sensitive language",
    draw: (row) => [card(row), row.overLimit && small(`${counted(row.overLimit, "more image")} left out by max_images`)],
  },
  kept: {
    columns: "url final number output thumbnail pages width height words path kind texts creator scores group",
    draw: (row) => [covered(row), small(size(row), row.words), small(link(row.url)), foundOn(row), annotations(row), more(row)],
  },
  duplicates: {
    columns: "url final number output thumbnail pages width height keptUrl path kind",
    draw: (row) => [
      covered(row),
      small(size(row), link(row.url)),
      row.keptUrl === row.url ? small("Another row of the list with this address") : row.keptUrl ? small("A copy of ", make("a", { href: address({ view: "kept", text: row.keptUrl }) }, short(row.keptUrl))) : small("A copy of a picture in another output"),
      foundOn(row),
    ],
  },
  refused: { columns: "url final number reason detail pages width height kind", draw: (row) => [...refusal(row), foundOn(row)] },
  failed: { columns: "url final reason detail foundOn", draw: (row) => [...refusal(row), row.foundOn && small("Linked from ", link(row.foundOn))] },
};

// The place is kept in the address, so that Back, a reload and a bookmark all return to it.
const state = () => ({ view: data.previews.length ? "previews" : "kept", ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) });
const address = (place) => "#" + new URLSearchParams(Object.entries(place).filter(([, value]) => value));

function go(changes, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", address({ ...state(), start: 0, ...changes }));
  return show();
}

function show() {
  const place = state();
  const found = place.text?.trim() ? lookUp(place.text, everyRow) : {};
  const tests = [...testsFor(place), found.test].filter(Boolean);
  const matches = Object.fromEntries(Object.entries(VIEWS).map(([name, view]) => [name, view.rows.filter((row) => tests.every((test) => test(row)))]));
  const rows = matches[place.view] ?? [];
  const start = Math.max(0, Number(place.start) || 0);
  const shown = rows.slice(start, start + PAGE);
  $("rows").className = place.view;
  $("rows").replaceChildren(...shown.map((row) => make("li", {}, ...VIEWS[place.view].draw(row))));
  $("position").textContent = rows.length ? `${number(start + 1)}–${number(start + shown.length)} of ${number(rows.length)}` : "Nothing here";
  $("previous").disabled = !start;
  $("next").disabled = start + PAGE >= rows.length;
  for (const [id, name] of Object.entries(FIELDS)) $(id).value = place[name] ?? "";
  $("page").hidden = !place.page;
  $("page").textContent = place.page ? `${short(place.page)} ✕` : "";
  $("found").hidden = !found.what;
  $("found").textContent = `All that this run has of that ${found.what}. `;
  if (found.site) $("found").append(make("a", { href: address({ view: place.view, text: found.site }), className: "only" }, "Show the whole site"));
  for (const tab of tabs) {
    tab.ariaPressed = tab.dataset.view === place.view;
    tab.lastChild.textContent = tests.length ? number(matches[tab.dataset.view].length) : "";
  }
  return matches;
}

// What is typed leads to a tab that has it.
function type(text) {
  const matches = go({ text }, true);
  const view = ["kept", ...Object.keys(VIEWS)].find((name) => matches[name].length);
  if (text.trim() && view && !matches[state().view]?.length) go({ view }, true);
}

function offer(id, values) {
  const counts = new Map();
  for (const value of values) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MOST_CHOICES);
  $(id).append(...commonest.map(([value]) => make("option", { value }, value)));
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

const pagesAt = (numbers) => numbers.map((at) => data.pages[at][0]);
for (const [name, view] of Object.entries(VIEWS)) {
  const names = view.columns.split(" ");
  view.rows = data[name].map((cells) => {
    const row = {};
    names.forEach((column, at) => (row[column] = column === "pages" ? pagesAt(cells[at]) : cells[at]));
    return row;
  });
}
const cutOff = { reason: "max_images", detail: "Its page has more pictures than max_images allows, so it was not looked at." };
VIEWS.refused.rows = VIEWS.refused.rows.concat(data.cutOff.map(([url, pages]) => ({ ...cutOff, url, pages: pagesAt(pages) })));
const adultPages = new Set(VIEWS.previews.rows.filter((row) => row.sensitive).flatMap(pagesOf));
const everyRow = Object.values(VIEWS).flatMap((view) => view.rows);
const overLimit = VIEWS.previews.rows.reduce((sum, row) => sum + row.overLimit, 0);
offer("site", everyRow.map((row) => siteOf(pagesOf(row)[0])));
offer("kind", everyRow.map((row) => row.kind));
const totals = {
  Previews: data.previews.length,
  "Images kept": data.kept.length,
  "Good images": data.byDepth.reduce((sum, [, count]) => sum + count, 0),
  Duplicates: data.duplicates.length,
  "Not kept": data.refused.length,
  ...(overLimit && { "Left out by max_images": overLimit }),
  "Failed links": data.failed.length,
};
$("name").textContent = data.name;
$("totals").append(...Object.entries(totals).map(([name, count]) => make("div", {}, make("dt", {}, name), make("dd", {}, number(count)))));
["byDepth", "bySite", "byReason", "byFailure"].forEach(chart);
for (const tab of tabs) {
  tab.append(make("span", { ariaHidden: true }));
  tab.onclick = () => go({ view: tab.dataset.view });
}
$("filter").oninput = () => type($("filter").value);
for (const id of ["side", "site", "kind"]) $(id).oninput = () => go({ [id]: $(id).value }, true);
$("page").onclick = () => go({ page: "" });
$("previous").onclick = () => turnPage(-PAGE);
$("next").onclick = () => turnPage(PAGE);
onhashchange = show;
show();
