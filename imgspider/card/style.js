// The card's look.

const style = new CSSStyleSheet();
style.replaceSync(`
  :host { display: block; max-width: 32rem; font: .9375rem/1.35 system-ui, sans-serif;
    --ground: #fff; --ink: #1c2321; --muted: #5b6561; --line: #d6dad6; --well: #eef0ee; --accent: #0f766e; }
  @media (prefers-color-scheme: dark) {
    :host(:not([theme=light])) { --ground: #1c2220; --ink: #e9eeec; --muted: #a3afaa; --line: #35403c; --well: #29312e; --accent: #4fd1c0; }
  }
  :host([theme=dark]) { --ground: #1c2220; --ink: #e9eeec; --muted: #a3afaa; --line: #35403c; --well: #29312e; --accent: #4fd1c0; }
  :host([hidden]) { display: none; }
  /* It gives the card a width where its content has to: in a flex row, a table's cell or a chat's bubble. */
  :host::before { content: ""; display: grid; grid-template-columns: minmax(9rem, 32rem); }
  * { box-sizing: border-box; }
  article { container-type: inline-size; position: relative; display: flex; overflow: hidden; border: 1px solid var(--line); border-radius: .75rem; background: var(--ground); color: var(--ink); }
  article:has(a:focus-visible) { outline: 2px solid var(--accent); outline-offset: 2px; }
  :host(:state(gathering)) { visibility: hidden; }
  .small.steady { align-items: center; height: 8rem; }
  .small.steady .picture { align-self: center; }
  .small.steady .description { -webkit-line-clamp: 2; }
  .small.steady .description:has(+ .facts) { -webkit-line-clamp: 1; }
  .more { display: contents; }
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
  iframe, button, .picture.sensitive { z-index: 2; }
  button { display: grid; place-items: center; padding: .2rem; background: none; color: #fff; font: inherit; font-size: .8125rem; cursor: pointer; }
  button span { padding: .35rem .6rem; border-radius: 1rem; background: #000c; }
  button.play span { display: grid; place-items: center; width: 3rem; height: 3rem; border-radius: 50%; font-size: 1.1rem; }
  button:focus-visible { outline: 3px solid var(--accent); outline-offset: -3px; }
`);
