// <imgspider-card>: set its `preview` to a preview record, or its `url` attribute to a link.

const script = document.currentScript ?? document.querySelector("script[src*='card.js']");
const ownService = new URL(".", script?.src || location.href).href;
// Milliseconds before the second try, and at most. Each delay is half as long again as the one before.
const DELAYS = { pending: [150, 4000], service: [500, 10_000], site: [2000, 60_000] };
const MOST_TRIES_OF_A_SITE = 10;
const REQUEST_MILLISECONDS = 20_000;
const GATHER_MILLISECONDS = 1000;

const stateOf = (preview) => (preview.pending ? "pending" : preview.status === "failed" ? "failed" : "shown");

// Cards that appear together are shown together, once those in view have their first answers. None then pushes another aside.
const gathering = {
  cards: new Map(), // each with the function that shows it
  waiting: new Set(),
  join(card, show) {
    this.cards.set(card, show);
    this.waiting.add(card);
    this.timer ??= setTimeout(() => this.end(), GATHER_MILLISECONDS);
  },
  leave(card) {
    if (this.waiting.delete(card) && ![...this.waiting].some((each) => each.getBoundingClientRect().top < innerHeight)) this.end();
  },
  end() {
    const shows = [...this.cards.values()];
    this.timer = clearTimeout(this.timer);
    this.cards.clear();
    this.waiting.clear();
    shows.forEach((show) => show());
  },
};

class Card extends HTMLElement {
  static observedAttributes = ["url", "service", "token", "language", "layout"];
  #root = this.attachShadow({ mode: "open" });
  // All that is drawn follows from this. `name` is empty, loading, shown, pending, failed or retrying.
  #state = { name: "empty" };
  #asking = null;
  #states = this.attachInternals().states ?? new Set();
  // These elements stay while the card changes, so that the focus stays and a player plays on.
  #anchor = make("a", { target: "_blank", rel: "noopener noreferrer nofollow ugc" });
  #site = make("p", { className: "site" });
  #heading = make("p", { className: "title" }, this.#anchor);
  #more = make("div", { className: "more" });
  #article = make("article", { part: "card" }, make("div", { className: "words" }, this.#site, this.#heading, this.#more));
  #frame = null;

  constructor() {
    super();
    this.#root.adoptedStyleSheets = [style];
    if (Object.hasOwn(this, "preview")) {
      const early = this.preview; // it was set before this script had run
      delete this.preview;
      this.preview = early;
    }
  }

  get state() {
    return this.#state.name;
  }

  get preview() {
    return this.#state.preview ?? null;
  }

  set preview(preview) {
    const { isUncovered, player } = preview?.url === this.#state.url ? this.#state : {};
    this.#restart(preview ? { name: stateOf(preview), url: preview.url, preview, isGiven: true, isUncovered, player } : { name: "empty" });
  }

  attributeChangedCallback(name, was, value) {
    const state = this.#state;
    if (name !== "url") {
      const isStale = name !== "layout" && !state.isGiven && state.url && (name === "language" || state.name === "failed");
      if (value !== was) this.#restart(isStale ? { ...state, name: state.preview?.status === "ok" ? "pending" : "loading" } : state);
    } else if (value ? value !== state.url : !state.isGiven) {
      this.#restart(value ? { name: "loading", url: value } : { name: "empty" });
    }
  }

  connectedCallback() {
    if (this.#state.name === "loading" && !this.#state.preview) gathering.join(this, () => this.#draw());
    this.#restart(this.#state);
  }

  disconnectedCallback() {
    this.#restart(this.#state);
    gathering.leave(this);
  }

  // Whatever was asked for until now is no longer wanted.
  #restart(state, trouble) {
    this.#asking?.abort();
    this.#asking = new AbortController();
    this.#update(state, {});
    if (this.#mayAsk && ["loading", "pending", "retrying"].includes(state.name)) this.#ask(this.#asking.signal, trouble);
    else gathering.leave(this);
  }

  get #mayAsk() {
    return this.isConnected && (!this.#state.isGiven || this.hasAttribute("service"));
  }

  #update(changes, base = this.#state) {
    this.#state = { ...base, ...changes };
    this.#draw();
  }

  async #ask(signal, trouble) {
    const tries = { pending: 0, service: 0, site: this.#state.lostPictures ?? 0 };
    for (;;) {
      const [first, longest] = DELAYS[trouble] ?? [];
      // With no delay it still waits for the attributes that are set beside the first.
      await (trouble && new Promise((resolve) => setTimeout(resolve, Math.min(longest, first * 1.5 ** tries[trouble]++) * (1 - Math.random() / 4))));
      const answer = signal.aborted || (await this.#request(signal));
      if (signal.aborted) return;
      const isWorthMore = answer?.status === "failed" && answer.retryable && tries.site < MOST_TRIES_OF_A_SITE;
      trouble = !answer ? "service" : answer.pending ? "pending" : isWorthMore ? "site" : null;
      const name = !answer || trouble === "site" ? "retrying" : stateOf(answer);
      const old = this.#state.preview;
      const isNews = answer && (answer.status === "ok" || (old?.status !== "ok" && !answer.pending));
      this.#update({ name, ...(isNews && { preview: answer, isPictureLost: false }) });
      gathering.leave(this);
      if (!trouble) return;
    }
  }

  // The service answers at once with what it has, since a browser keeps only six connections to it.
  async #request(signal) {
    const [service, token] = [this.getAttribute("service") || ownService, this.getAttribute("token")];
    const query = new URLSearchParams({ url: this.#state.url, language: this.getAttribute("language") ?? "", wait: 0 });
    const options = { headers: token ? { Authorization: `Bearer ${token}` } : {}, cache: "no-store" };
    try {
      const reply = await fetch(`${service.replace(/\/$/, "")}/preview?${query}`, { ...options, signal: AbortSignal.any([signal, AbortSignal.timeout(REQUEST_MILLISECONDS)]) });
      if (reply.status === 400) return { status: "failed" };
      const preview = reply.ok && (await reply.json());
      return preview.status ? preview : null;
    } catch {
      return null;
    }
  }

  #draw() {
    const [state, article] = [this.#state, this.#article];
    if (state.name === "empty") return article.remove();
    const preview = state.preview ?? {};
    const [asked, final] = [state.isGiven ? null : address(state.url, ["http:", "https:"]), address(preview.final_url, ["http:", "https:"])];
    const link = asked ?? address(preview.url, ["http:", "https:"]) ?? final;
    const [title, lang] = [String(preview.title ?? preview.file_name ?? state.url ?? ""), String(preview.language ?? "")];
    const player = state.player ?? playerOf(preview);
    const isSteady = this.getAttribute("layout") === "small";
    const isLarge = Boolean(state.player) || (!isSteady && (Boolean(player) || (preview.layout === "large" && Boolean(preview.thumbnail_href))));

    // The host that it ends at is shown too, since a page may give itself any name.
    const host = ((preview.status !== "failed" && final) || link)?.host.replace(/^www\./, "");
    const names = [host, preview.site_name !== host && preview.site_name].filter(Boolean);
    const icon = fileAt(preview.icon_href);
    this.#site.replaceChildren(
      ...(icon ? [make("img", { src: icon, alt: "", loading: "lazy", onerror: ({ target }) => target.remove() })] : []),
      ...names.flatMap((name, at) => [...(at ? ["·"] : []), make("bdi", {}, String(name))]),
    );
    this.#anchor.textContent = title;
    link ? (this.#anchor.href = link) : this.#anchor.removeAttribute("href");
    Object.assign(this.#heading, { lang, dir: directionOf(title, lang) });
    const [description, facts, note] = [String(preview.description ?? ""), factsOf(preview), noteOn(state)];
    const more = [
      description && make("p", { className: "description", lang, dir: directionOf(description, lang) }, description),
      facts && make("p", { className: "facts" }, make("bdi", {}, facts)),
      note && make("p", { className: "note", lang: "en" }, note),
    ];
    this.#more.replaceChildren(...more.filter(Boolean));

    const classes = [isLarge ? "large" : "small", (isSteady || !state.isGiven) && "steady"];
    this.#states[gathering.cards.has(this) ? "add" : "delete"]("gathering");
    const isBusy = ["loading", "pending"].includes(state.name);
    Object.assign(article, { className: classes.filter(Boolean).join(" "), ariaLabel: title, ariaBusy: isBusy });
    Object.assign(article, { dir: isRightToLeft(lang) ? "rtl" : this.#heading.dir }).dataset.state = state.name;
    this.#drawPicture(preview, isLarge && player, isLarge, title);
    if (!article.parentNode) this.#root.append(article);
  }

  // It is made again only when it has changed.
  #drawPicture(preview, player, isLarge, title) {
    const state = this.#state;
    const isCovered = Boolean(preview.sensitive) && !state.isUncovered;
    const source = !state.isPictureLost && preview.thumbnail_href;
    const look = state.player ? [state.url, state.player] : [state.url, source, player, isLarge, isCovered, preview.thumbnail_alt, preview.thumbnail_focus, player && title];
    const isWanted = player || source || (preview.thumbnail_href && state.name === "retrying");
    if (isWanted && this.#frame?.look === JSON.stringify(look)) return;
    const hadFocus = this.#frame?.contains(this.#root.activeElement);
    this.#frame?.remove();
    const frame = (this.#frame = isWanted ? make("div", { className: "picture", look: JSON.stringify(look) }) : null);
    if (frame) {
      const shape = player ? preview.embed_width / preview.embed_height : preview.thumbnail_width / preview.thumbnail_height;
      if (isLarge) frame.style.aspectRatio = Math.min(4, Math.max(4 / 3, Number.isFinite(shape) && shape ? shape : 16 / 9));
      frame.classList.toggle("sensitive", Boolean(preview.sensitive)); // above the link, so that a second click opens nothing
      const parts = state.player
        ? [playing(state.player, title)]
        : isCovered // what is covered is not even fetched
          ? [blur(preview.thumbnail_placeholder), this.#cover(isLarge)]
          : [blur(preview.thumbnail_placeholder), source && this.#image(preview, frame, isLarge), player && button("play", `Play: ${title}`, "▶", () => this.#update({ player }))];
      frame.append(...parts.filter(Boolean));
      this.#article.append(frame);
    }
    if (hadFocus) (frame?.querySelector("button, iframe") ?? this.#anchor).focus({ preventScroll: true });
  }

  #cover(isLarge) {
    return button("cover", "Show the sensitive picture", isLarge ? "Sensitive: show" : "Show", () => this.#update({ isUncovered: true }));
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
    image.onerror = () => frame === this.#frame && this.#losePicture();
    return Object.assign(image, { src: url });
  }

  // The service may be away, or have dropped the picture from its store. Asking for the preview mends both.
  #losePicture() {
    const state = this.#state;
    const lostPictures = (state.lostPictures ?? 0) + 1;
    const name = this.#mayAsk && lostPictures < MOST_TRIES_OF_A_SITE ? "retrying" : state.name;
    this.#restart({ ...state, name, lostPictures, isPictureLost: true }, "site");
    this.dispatchEvent(new Event("pictureerror"));
  }
}

customElements.define("imgspider-card", Card);
