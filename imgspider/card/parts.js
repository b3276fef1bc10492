// What a card is made of. Nothing from a page is ever parsed as HTML or as CSS.

const KINDS = { video: "Video", audio: "Audio", pdf: "PDF", file: "File", image: "Picture" };
const RTL_SCRIPTS = ["Adlm", "Arab", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa"];
const RTL_LETTERS = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/g;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

function address(text, schemes, base) {
  const url = text && URL.canParse(text, base) && new URL(text, base);
  return url && schemes.includes(url.protocol) ? url : null;
}

const fileAt = (href) => address(href, ["http:", "https:", location.protocol], document.baseURI);

// With the host page's own origin, a frame could take its sandbox off.
function playerOf({ embed_html: html }) {
  const source = /^<iframe src="([^"]*)"/.exec(html ?? "")?.[1].replaceAll("&#x27;", "'").replaceAll("&amp;", "&");
  const url = address(source, ["https:"]);
  return url?.origin === location.origin ? null : url;
}

function money({ price, currency }) {
  const digits = /\.\d*[1-9]/.test(price) ? {} : { minimumFractionDigits: 0 };
  const isKnown = /^[A-Z]{3}$/.test(currency) && Number.isFinite(Number(price));
  return isKnown ? Number(price).toLocaleString(undefined, { style: "currency", currency, ...digits }) : String(price);
}

function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const padded = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${padded(minutes)}:${padded(rest)}` : `${minutes}:${padded(rest)}`;
}

function factsOf(preview) {
  const { kind, byte_size: bytes } = preview;
  return [
    KINDS[preview.page_type] ?? KINDS[kind],
    kind === "file" && String(preview.format ?? "").toUpperCase(),
    preview.duration > 0 && clock(preview.duration),
    bytes > 0 && (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`),
    preview.price && money(preview),
  ].filter(Boolean).join(" · ");
}

// A BlurHash is a few cosine waves, in base 83.
function blur(hash) {
  const digits = [...String(hash)].map((each) => "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz#$%*+,-.:;=?@[]^_{|}~".indexOf(each));
  const number = (from, count) => digits.slice(from, from + count).reduce((sum, digit) => sum * 83 + digit, 0);
  const [across, down] = [(digits[0] % 9) + 1, Math.floor(digits[0] / 9) + 1];
  if (digits.includes(-1) || digits.length !== 4 + 2 * across * down) return null;
  const waves = [[16, 8, 0].map((shift) => (((number(2, 4) >> shift) & 255) / 255) ** 2.2)];
  for (let at = 6; at < digits.length; at += 2) {
    const levels = [361, 19, 1].map((place) => (Math.floor(number(at, 2) / place) % 19) / 9 - 1);
    waves.push(levels.map((level) => (level * Math.abs(level) * (digits[1] + 1)) / 166));
  }
  const [side, pixels] = [24, new ImageData(24, 24)];
  pixels.data.forEach((_, at) => {
    const [x, y] = [(at >> 2) % side, Math.floor((at >> 2) / side)].map((place) => (Math.PI * place) / side);
    const light = waves.reduce((sum, wave, n) => sum + wave[at % 4] * Math.cos(x * (n % across)) * Math.cos(y * Math.floor(n / across)), 0);
    pixels.data[at] = at % 4 === 3 ? 255 : 255 * Math.max(0, light) ** (1 / 2.2);
  });
  const canvas = make("canvas", { width: side, height: side, ariaHidden: true });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}

// The second click of a double click would land on whatever the first one put there.
function button(className, label, sign, action) {
  const onclick = (event) => event.detail < 2 && action();
  return make("button", { type: "button", className, ariaLabel: label, onclick }, make("span", { ariaHidden: true }, sign));
}

function isRightToLeft(language) {
  try {
    return RTL_SCRIPTS.includes(new Intl.Locale(language).maximize().script);
  } catch {
    return false;
  }
}

// By the page's language, unless the text is plainly in another.
function directionOf(text, language) {
  const [rtl, letters] = [RTL_LETTERS, /\p{L}/gu].map((pattern) => text.match(pattern) ?? []);
  return (isRightToLeft(language) ? rtl.length : rtl.length > letters.length / 2) ? "rtl" : "ltr";
}

function noteOn({ name, preview }) {
  if (preview?.title || preview?.status === "ok" || name === "shown") return null;
  if (name === "loading" || name === "pending") return "Loading…";
  const isDead = ["invalid_url", "dns", "redirect_loop"].includes(preview?.reason) || [404, 410].includes(preview?.http_status);
  return isDead ? "This link does not work." : name === "retrying" ? "No preview yet. Trying again…" : "This link has no preview.";
}

function playing(player, title) {
  const iframe = make("iframe", { title, allow: "autoplay; fullscreen; picture-in-picture", referrerPolicy: "strict-origin-when-cross-origin" });
  iframe.sandbox = "allow-scripts allow-same-origin allow-presentation allow-popups";
  return Object.assign(iframe, { src: player });
}
