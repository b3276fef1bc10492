// Which rows a place in the report shows: by words, or by a page, a site or a picture.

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
const plain = (url) => short(url.replace(/#.*/, "")).normalize().replace(/^[^/]*/, siteOf).replace(/\/$/, "");
const folded = (text) => text.normalize().toLowerCase();
const pagesOf = (row) => row.pages ?? [row.url, row.final].filter(Boolean);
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
    const addresses = [...addressesOf(row), ...(row.pages ?? []), row.keptUrl ?? ""];
    return folded([...said, ...(row.texts ?? []).map(([text]) => text), ...addresses, ...addresses.map(readable)].join("\n"));
  },
};
const keyOf = (row, name) => ((row.keys ??= {})[name] ??= KEYS[name](row));
const hashIn = (path) => /([0-9a-f]{64})\.\w+$/.exec(path)?.[1];
const having = (name, value) => (row) => keyOf(row, name).includes(value);

// What typed text stands for, with the test for its rows.
function lookUp(text, views) {
  const wanted = text.trim();
  const anyRow = (test) => views.some((view) => view.rows.some(test));
  if (/^\S+[.:/]\S+$/.test(wanted) || /^(https?|file):/.test(wanted)) {
    const key = plain(wanted);
    const picture = (row) => having("address", key)(row) || (row.keptUrl && plain(row.keptUrl) === key);
    const readings = [
      ["picture", hashIn(wanted) && having("file", hashIn(wanted))],
      ["site", !wanted.endsWith("/") && having("host", key)],
      ["picture", anyRow((row) => row.pages && picture(row)) && picture],
      ["page", having("page", key)],
      ["site", having("host", key)],
      ["picture", picture],
    ];
    const [what, test] = readings.find(([, test]) => test && anyRow(test)) ?? [];
    if (test) return { what, test };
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
    side && ((row) => !("width" in row) || Math.min(row.width, row.height) >= side),
  ].filter(Boolean);
}
