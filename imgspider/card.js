// <imgspider-card>: set its `preview` to a preview record, or its `url` attribute to a link.
// Nothing from a page is ever parsed as HTML or as CSS.
(() => {
  if (customElements.get("imgspider-card")) return;

  const script = document.currentScript ?? document.querySelector("script[src*='card.js']");
  const ownService = new URL(".", script?.src || location.href).href;
  const MOST_TRIES = 5;
  const KINDS = { video: "Video", audio: "Audio", pdf: "PDF", file: "File", image: "Picture" };
  const style = new CSSStyleSheet();
  style.replaceSync(`
    :host { display: block; max-width: 32rem; container-type: inline-size; font: .9375rem/1.35 system-ui, sans-serif;
      --ground: #fff; --ink: #1c2321; --muted: #5b6561; --line: #d6dad6; --well: #eef0ee; --accent: #0f766e; }
    @media (prefers-color-scheme: dark) {
      :host(:not([theme=light])) { --ground: #1c2220; --ink: #e9eeec; --muted: #a3afaa; --line: #35403c; --well: #29312e; --accent: #4fd1c0; }
    }
    :host([theme=dark]) { --ground: #1c2220; --ink: #e9eeec; --muted: #a3afaa; --line: #35403c; --well: #29312e; --accent: #4fd1c0; }
    :host([hidden]) { display: none; }
    * { box-sizing: border-box; }
    article { position: relative; display: flex; overflow: hidden; border: 1px solid var(--line); border-radius: .75rem; background: var(--ground); color: var(--ink); }
    article:has(a:focus-visible) { outline: 2px solid var(--accent); outline-offset: 2px; }
    .large { flex-direction: column-reverse; }
    .words { display: grid; flex: 1; align-content: start; gap: .2rem; min-width: 0; padding: .7rem .85rem; }
    p { margin: 0; color: var(--muted); font-size: .8125rem; }
    a { color: inherit; font-weight: 600; text-decoration: none; outline: none; }
    a[href]::after { content: ""; position: absolute; inset: 0; z-index: 1; }
    a[href]:hover { text-decoration: underline; }
    .title, .description { display: -webkit-box; overflow: hidden; -webkit-box-orient: vertical; -webkit-line-clamp: 2; overflow-wrap: anywhere; }
    .title { color: inherit; font-size: inherit; }
    .description { -webkit-line-clamp: 3; white-space: pre-wrap; }
    .site { display: flex; align-items: center; gap: .35rem; overflow: hidden; white-space: nowrap; }
    .site bdi { overflow: hidden; text-overflow: ellipsis; }
    .site bdi:first-of-type { flex: none; max-width: calc(100% - 1.4rem); }
    .site img { flex: none; width: 1rem; height: 1rem; }
    .facts { color: var(--accent); font-weight: 600; }
    .picture { position: relative; flex: none; overflow: hidden; background: var(--well); }
    .small .picture { align-self: start; width: clamp(4.5rem, 24cqw, 6.5rem); aspect-ratio: 1; margin: .6rem; margin-inline-start: 0; border-radius: .45rem; }
    .picture > * { position: absolute; inset: 0; width: 100%; height: 100%; border: 0; object-fit: cover; }
    .picture .whole { object-fit: contain; }
    iframe, button { z-index: 2; }
    button { display: grid; place-items: center; padding: .2rem; background: none; color: #fff; font: inherit; font-size: .8125rem; cursor: pointer; }
    button span { padding: .35rem .6rem; border-radius: 1rem; background: #000c; }
    button.play span { display: grid; place-items: center; width: 3rem; height: 3rem; border-radius: 50%; font-size: 1.1rem; }
    button:focus-visible { outline: 3px solid var(--accent); outline-offset: -3px; }
  `);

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

  function button(className, label, sign, onclick) {
    return make("button", { type: "button", className, ariaLabel: label, onclick }, make("span", { ariaHidden: true }, sign));
  }

  class Card extends HTMLElement {
    static observedAttributes = ["url"];
    #root = this.attachShadow({ mode: "open" });
    #preview = null;
    #isUncovered = false;
    #asking = null;

    constructor() {
      super();
      this.#root.adoptedStyleSheets = [style];
      if (Object.hasOwn(this, "preview")) {
        const early = this.preview; // it was set before this script had run
        delete this.preview;
        this.preview = early;
      }
    }

    get preview() {
      return this.#preview;
    }

    set preview(preview) {
      this.#show(preview);
      this.#ask(preview?.pending && this.hasAttribute("service") ? preview.url : null, 1);
    }

    // Later, when the attributes that are set beside it are there too.
    attributeChangedCallback(_, was, url) {
      if (url === was) return;
      if (was !== null) this.#show(null);
      queueMicrotask(() => this.#ask(url, 0));
    }

    async #ask(url, tries) {
      this.#asking?.abort();
      const { signal } = (this.#asking = new AbortController());
      for (; url && tries < MOST_TRIES; tries++) {
        await new Promise((resolve) => setTimeout(resolve, 500 * tries));
        const [service, token] = [this.getAttribute("service") || ownService, this.getAttribute("token")];
        const headers = token ? { Authorization: `Bearer ${token}` } : {};
        const reply = await fetch(`${service.replace(/\/$/, "")}/preview?${new URLSearchParams({ url, language: this.getAttribute("language") ?? "" })}`, { headers, signal }).catch(() => null);
        const preview = reply?.ok && (await reply.json().catch(() => null));
        if (signal.aborted) return;
        this.#show((preview?.status === "ok" && preview) || this.#preview || preview || { url });
        if (preview ? !preview.pending : reply?.status !== 503) return;
      }
    }

    #show(preview) {
      this.#isUncovered &&= preview?.url === this.#preview?.url;
      this.#preview = preview;
      const hadFocus = this.#root.activeElement;
      this.#root.replaceChildren(...(preview ? [this.#article(preview)] : []));
      if (hadFocus) this.#root.querySelector("a").focus();
    }

    #article(preview) {
      const [asked, final] = [preview.url, preview.final_url].map((each) => address(each, ["http:", "https:"]));
      const link = asked ?? final;
      const player = playerOf(preview);
      const isLarge = Boolean(player) || (preview.layout === "large" && Boolean(preview.thumbnail_href));
      const title = String(preview.title ?? preview.file_name ?? preview.url ?? "");
      const icon = fileAt(preview.icon_href);
      const anchor = make("a", link ? { href: link, target: "_blank", rel: "noopener noreferrer nofollow ugc" } : {}, title);
      // The host that it ends at is shown too, since a page may give itself any name.
      const [host, facts] = [((preview.status !== "failed" && final) || link)?.host.replace(/^www\./, ""), factsOf(preview)];
      const names = [host, preview.site_name !== host && preview.site_name].filter(Boolean);
      const site = make("p", { className: "site" }, icon && make("img", { src: icon, alt: "", loading: "lazy", onerror: ({ target }) => target.remove() }));
      site.append(...names.flatMap((name, at) => [...(at ? ["·"] : []), make("bdi", {}, String(name))]));
      const heading = make("p", { className: "title", dir: "auto", lang: preview.language ?? "" }, anchor);
      const description = preview.description && make("p", { className: "description", dir: "auto", lang: heading.lang }, String(preview.description));
      const words = make("div", { className: "words" }, site, heading, description, facts && make("p", { className: "facts" }, make("bdi", {}, facts)));
      const dir = /^\P{L}*[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff]/u.test(title) ? "rtl" : "ltr";
      const properties = { className: isLarge ? "large" : "small", dir, ariaLabel: title, ariaBusy: Boolean(preview.pending) };
      const article = make("article", properties, words, (player || preview.thumbnail_href) && this.#picture(preview, player, isLarge, title));
      article.part = "card";
      return article;
    }

    #picture(preview, player, isLarge, title) {
      const frame = make("div", { className: "picture" }, blur(preview.thumbnail_placeholder));
      const shape = player ? preview.embed_width / preview.embed_height : preview.thumbnail_width / preview.thumbnail_height;
      if (isLarge) frame.style.aspectRatio = Math.min(4, Math.max(4 / 3, Number.isFinite(shape) && shape ? shape : 16 / 9));
      const play = () => {
        const iframe = make("iframe", { title, allow: "autoplay; fullscreen; picture-in-picture", referrerPolicy: "strict-origin-when-cross-origin" });
        iframe.sandbox = "allow-scripts allow-same-origin allow-presentation allow-popups";
        frame.replaceChildren(Object.assign(iframe, { src: player }));
        iframe.focus();
      };
      const uncover = () => {
        frame.append(...[this.#image(preview, frame, isLarge), player && button("play", `Play: ${title}`, "▶", play)].filter(Boolean));
      };
      const reveal = ({ currentTarget }) => {
        this.#isUncovered = true;
        currentTarget.remove();
        uncover();
        (frame.querySelector("button") ?? this.#root.querySelector("a")).focus();
      };
      // What is covered is not even fetched.
      if (preview.sensitive && !this.#isUncovered) frame.append(button("cover", "Show the sensitive picture", isLarge ? "Sensitive: show" : "Show", reveal));
      else uncover();
      return frame;
    }

    #image(preview, frame, isLarge) {
      const url = fileAt(preview.thumbnail_href);
      if (!url) return null;
      const isResizable = url.pathname.includes("/thumbnails/") && url.protocol !== "file:" && !url.search;
      if (isResizable) url.search = isLarge ? "width=1040&height=1040" : "width=240&height=240&fit=cover";
      const mayBeCut = [null, undefined, "photo", "illustration", "decoration"].includes(preview.thumbnail_kind);
      const image = make("img", { alt: String(preview.thumbnail_alt ?? ""), loading: "lazy", className: mayBeCut ? "" : "whole", referrerPolicy: "no-referrer" });
      const [x, y] = Array.isArray(preview.thumbnail_focus) ? preview.thumbnail_focus : [];
      if (mayBeCut) image.style.objectPosition = `${100 * x}% ${100 * y}%`;
      image.onload = () => frame.querySelector("canvas")?.remove();
      image.onerror = () => {
        (frame.querySelector("button") ? image : frame).remove();
        this.dispatchEvent(new Event("pictureerror"));
      };
      return Object.assign(image, { src: url });
    }
  }

  customElements.define("imgspider-card", Card);
})();
