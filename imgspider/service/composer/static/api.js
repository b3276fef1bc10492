// Calls to the service, and the token that it may ask for.

export class Locked extends Error {}
export class Conflict extends Error {}
export class Missing extends Error {}

// A header holds bytes, so a token in any script goes as its UTF-8.
const asHeader = (text) => String.fromCharCode(...new TextEncoder().encode(text));

async function request(path, { method = "GET", body, signal } = {}) {
  const headers = body ? { "Content-Type": "application/json" } : {};
  if (sessionStorage.token) headers.Authorization = `Bearer ${asHeader(sessionStorage.token)}`;
  const response = await fetch(path, { method, headers, signal, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The imgspider service is not answering.");
  });
  if (response.status === 401 || (response.status === 403 && sessionStorage.token)) {
    const wasWrong = Boolean(sessionStorage.token);
    sessionStorage.removeItem("token");
    throw new Locked(wasWrong ? "That access token is wrong, or only reads." : "This service needs its access token.");
  }
  if (response.ok) return response;
  throw new ({ 404: Missing, 409: Conflict }[response.status] ?? Error)((await response.json().catch(() => null))?.error ?? `The service answered ${response.status}.`);
}

export async function call(path, options) {
  const response = await request(path, options);
  return response.status === 204 ? null : response.json();
}

// A link's record as it grows. The last is the whole one.
export async function* previewsOf(url, refresh, signal) {
  const path = `preview?${new URLSearchParams({ url, candidates: "all", stream: 1, refresh: Number(refresh) })}`;
  const reader = (await request(path, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const whole = (rest + chunk.value).split("\n");
    rest = whole.pop();
    yield* whole.map((line) => JSON.parse(line));
  }
}
