// Which rows a place in the report shows: by words, or by a page, a site or a picture.

const data = JSON.parse(document.getElementById("data").textContent);
const TRACKING = new RegExp(`^${data.tracking}`);

function readable(url) {
  try {
    return url.includes("%") ? decodeURI(url) : url;
  } catch {
    return url;
  }
}

const short = (url) => readable(url).replace(/^https?:\/\//, "");
const siteOf = (url) => /^(?:https?:\/\/)?(?:www\.)?([^/?#]*)/i.exec(url)[1].toLowerCase();
// The same for the ways in which people write one address.
function plain(url) {
  const [, path, query = ""] = /^([^?#]*)(?:\?([^#]*))?/.exec(url);
  const kept = query.split("&").filter((pair) => pair && !TRACKING.test(pair)).join("&");
  return short(path.replace(/\/$/, "") + (kept && `?${kept}`)).normalize().replace(/^[^/?]*/, siteOf);
}

const folded = (text) => text.normalize().toLowerCase();
const pagesOf = (row) => row.pages ?? [row.url, row.final, row.foundOn].filter(Boolean);
const addressesOf = (row) => [row.url, row.final, row.picture].filter(Boolean);

// Each is worked out once for a row, when it is first needed.
const KEYS = {
  page: (row) => pagesOf(row).map(plain),
  site: (row) => pagesOf(row).map(siteOf),
  host: (row) => [...pagesOf(row), ...addressesOf(row)].map(siteOf),
  address: (row) => addressesOf(row).map(plain),
  file: (row) => [row.thumbnail, row.path].filter(Boolean).map(hashIn),
  words: (row) => {
    const said = [row.title, row.description, row.site, row.type, row.price, row.currency, row.alt, row.reason, row.detail, row.creator, row.scores, row.group];
    const addresses = [...addressesOf(row), ...pagesOf(row), row.keptUrl ?? ""];
    return folded([...said, ...(row.texts ?? []).map(([text]) => text), ...addresses, ...addresses.map(readable)].join("\n"));
  },
};
const keyOf = (row, name) => ((row.keys ??= {})[name] ??= KEYS[name](row));
const hashIn = (path) => /([0-9a-f]{64})\.\w+$/.exec(path)?.[1];
const having = (name, value) => (row) => keyOf(row, name).includes(value);

// The resolver has said which picture each address is. A row's own addresses stand with the row.
let otherAddresses;
function pictureAt(key, rows) {
  otherAddresses ??= data.addresses.map(([address, number]) => [plain(address), number]);
  const own = rows.filter((row) => row.number && having("address", key)(row)).map((row) => row.number);
  const numbers = new Set([...own, ...otherAddresses.filter(([address]) => address === key).map(([, number]) => number)]);
  const known = new Set([key, ...rows.filter((row) => numbers.has(row.number)).flatMap((row) => keyOf(row, "address"))]);
  return (row) => numbers.has(row.number) || (!row.number && keyOf(row, "address").some((address) => known.has(address)));
}

// A page is found by the address that it was asked at, too.
function pageAt(key, rows) {
  const asked = rows.filter((row) => !row.pages && having("address", key)(row) && row.final && plain(row.url) === key);
  const keys = [key, ...asked.map((row) => plain(row.final))];
  return (row) => keys.some((each) => having("page", each)(row));
}

// What typed text stands for, with the test for its rows.
function lookUp(text, rows) {
  const wanted = text.trim();
  if (/^\S+[.:/]\S+$/.test(wanted) || /^(https?|file):/.test(wanted)) {
    const key = plain(wanted);
    const picture = pictureAt(key, rows);
    const readings = [
      ["picture", hashIn(wanted) && having("file", hashIn(wanted))],
      ["site", !wanted.endsWith("/") && having("host", key)],
      ["picture", rows.some((row) => row.pages && picture(row)) && picture],
      ["page", pageAt(key, rows)],
      ["site", having("host", key)],
      ["picture", picture],
    ];
    const [what, test] = readings.find(([, test]) => test && rows.some(test)) ?? [];
    if (test) return { what, test, site: what === "page" && key === siteOf(key) && key };
  }
  // A part of an address that ends in a number means that number: /album/1 is not /album/10.
  const ending = /\/.*\d$/.test(wanted) ? "(?!\\d)" : "";
  const pattern = new RegExp(folded(wanted).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + ending);
  return { test: (row) => pattern.test(keyOf(row, "words")) };
}

function testsFor({ page, site, kind, side }) {
  return [
    page && having("page", plain(page)),
    site && having("site", site),
    kind && ((row) => row.kind === kind),
    side && ((row) => Math.min(row.width, row.height) >= side),
  ].filter(Boolean);
}
