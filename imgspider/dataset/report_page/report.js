const PAGE = 120;
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const number = (count) => count.toLocaleString("en");
let view = "previews";
let start = 0;

// Strings become text nodes, so nothing from a page is ever parsed as HTML.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}
const link = (url, content) => make("a", /^https?:\/\//.test(url) ? { href: url } : {}, content);
const stored = (path) => data.store + encodeURI(path);
const picture = (path) => path && make("img", { src: stored(path), loading: "lazy", alt: "" });
const small = (...content) => make("small", {}, ...content);

const VIEWS = {
  previews: ([url, thumbnail, title, description, site]) => [picture(thumbnail), small(site), make("b", {}, link(url, title ?? url)), small(description)],
  kept: ([page, thumbnail, words, path, width, height]) => [
    // An SVG that is opened from disk would run its scripts there.
    make("a", { href: stored(path.endsWith(".svg") ? thumbnail : path) }, picture(thumbnail)),
    small(`${width}×${height} `, words),
    small(link(page, page.replace(/^https?:\/\//, ""))),
  ],
  refused: ([reason, url, detail, page]) => [make("span", {}, make("b", {}, `${reason} `), url), small(detail, page !== url && " On ", page !== url && link(page, page))],
};

function show() {
  const wanted = $("filter").value.toLowerCase();
  const rows = wanted ? data[view].filter((row) => row.join(" ").toLowerCase().includes(wanted)) : data[view];
  const shown = rows.slice(start, start + PAGE);
  $("rows").className = view;
  $("rows").replaceChildren(...shown.map((row) => make("li", {}, ...VIEWS[view](row))));
  $("position").textContent = rows.length ? `${number(start + 1)}–${number(start + shown.length)} of ${number(rows.length)}` : "Nothing here";
  $("previous").disabled = !start;
  $("next").disabled = start + PAGE >= rows.length;
  for (const tab of tabs) tab.ariaPressed = tab.dataset.view === view;
}

function go(to, toView = view) {
  [start, view] = [to, toView];
  show();
}

function turnPage(by) {
  go(start + by);
  $("filter").scrollIntoView();
}

function chart(id) {
  const most = Math.max(...data[id].map(([, count]) => count));
  for (const [label, count] of data[id]) {
    const bar = make("div", { className: "bar" });
    bar.style.width = `${(100 * count) / most}%`;
    $(id).append(make("tr", {}, make("td", {}, String(label)), make("td", {}, bar), make("td", {}, number(count))));
  }
}

const tabs = document.querySelectorAll("[data-view]");
const totals = { Previews: data.previews.length, "Images kept": data.kept.length, "Good images": data.good, "Not kept": data.refused.length };
$("name").textContent = data.name;
$("totals").append(...Object.entries(totals).map(([name, count]) => make("div", {}, make("dt", {}, name), make("dd", {}, number(count)))));
["byDepth", "bySite", "byReason"].forEach(chart);
for (const tab of tabs) tab.onclick = () => go(0, tab.dataset.view);
$("filter").oninput = () => go(0);
$("previous").onclick = () => turnPage(-PAGE);
$("next").onclick = () => turnPage(PAGE);
show();
