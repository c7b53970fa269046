// Calls to the public API, with the key, retries, and errors that can be shown as they are.

/** What the service's addresses begin with: nothing, or a prefix such as "/lookalike". */
const PREFIX = new URL("../..", import.meta.url).pathname.slice(0, -1);
const KEY = `lookalike.key${PREFIX}`; // several collections may share one site
const ATTEMPTS = 5;
const UNREACHABLE = "The service cannot be reached. Check that it is running.";

export const LOGO = `${PREFIX}/web/icon.svg`;

export const storedKey = () => localStorage.getItem(KEY);
export const storeKey = (key) => localStorage.setItem(KEY, key);
export const forgetKey = () => localStorage.removeItem(KEY);

/** A list repeats its name, and what is empty is left out. */
export function queryString(params) {
  const pairs = Object.entries(params).flatMap(([name, given]) => [given].flat().map((value) => [name, value]));
  const text = String(new URLSearchParams(pairs.filter(([, value]) => (value ?? "") !== "")));
  return text && `?${text}`;
}

/** The successful response. A 401 also tells the whole page, by a `locked` event on the window. */
export async function request(method, path, { params = {}, body, signal, key = storedKey() } = {}) {
  const headers = key ? { authorization: `Bearer ${key}` } : {};
  const address = PREFIX + path + queryString(params);
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(address, { method, headers, body, signal }).catch((error) => {
      throw signal?.aborted ? error : new Error(UNREACHABLE);
    });
    if (response.ok) return response;
    if (response.status === 401) dispatchEvent(new Event("locked"));
    if (response.status !== 503 || attempt === ATTEMPTS) throw await refusal(response);
    const seconds = Number(response.headers.get("retry-after")) || 1;
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  }
}

async function refusal(response) {
  const problem = await response.json().catch(() => ({})); // a proxy's errors are not JSON
  const error = new Error(problem.detail ?? `The service answered ${response.status}. Try again in a moment.`);
  return Object.assign(error, { status: response.status });
}

export async function get(path, params, signal) {
  return (await request("GET", path, { params, signal })).json();
}

/** `content` is a Blob, something to send as JSON, or nothing. */
export async function send(method, path, params, content, signal) {
  const body = content instanceof Blob ? content : JSON.stringify(content);
  return (await request(method, path, { params, body, signal })).json();
}

/** Those of the images that still exist, in pieces that keep the address short. */
export async function imagesById(ids, signal) {
  const images = [];
  for (let start = 0; start < ids.length; start += 200) {
    const id = ids.slice(start, start + 200);
    images.push(...(await get("/images", { id, limit: id.length }, signal)).images);
  }
  return images;
}
