// Calls to the public API. Each has a time limit, waits out an outage, and fails in words that can be shown.

import { connection, PREFIX } from "./connection.js";
import { refusal } from "./problems.js";

const KEY = `lookalike.key${PREFIX}`; // Several collections may share one site.
const ATTEMPTS = 4;
const TIMEOUT_SECONDS = 10;
const SLOWEST_BYTES_PER_SECOND = 50_000;
const PASSING_STATUSES = [408, 502, 503, 504];
const IDS_IN_AN_ADDRESS = 200;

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

/**
 * The reply, as JSON or as a Blob. `content` is a Blob, something to send as JSON, or nothing.
 *
 * A request that fails for a passing reason is sent again, with twice the time. An outage costs it no attempt.
 * What a healthy service calls unavailable, such as a model, is an error at once unless the caller `insists`.
 */
export async function request(method, path, { seconds = TIMEOUT_SECONDS, insists = false, ...options } = {}) {
  let failures = 0;
  for (;;) {
    try {
      return await attempt(method, path, seconds * 2 ** failures, options);
    } catch (error) {
      options.signal?.throwIfAborted();
      if (error.status && !PASSING_STATUSES.includes(error.status)) throw error;
      if (await connection.whenHealthy()) continue;
      if (++failures === ATTEMPTS || (error.type === "unavailable" && !insists)) throw error;
      await new Promise((resolve) => setTimeout(resolve, 1000 * (error.wait || failures / 4)));
    }
  }
}

/** A 401 also tells the whole page, by a `locked` event on the window. */
async function attempt(method, path, seconds, { params = {}, content, signal, key = storedKey() }) {
  const headers = key ? { authorization: `Bearer ${key}` } : {};
  const body = content instanceof Blob ? content : JSON.stringify(content);
  const timeout = AbortSignal.timeout(Math.ceil(1000 * (seconds + (body?.size ?? 0) / SLOWEST_BYTES_PER_SECOND)));
  const options = { method, headers, body, signal: signal ? AbortSignal.any([signal, timeout]) : timeout };
  let response;
  try {
    response = await fetch(PREFIX + path + queryString(params), options);
    if (response.status === 204) return null;
    if (response.ok)
      return await (response.headers.get("content-type")?.includes("json") ? response.json() : response.blob());
  } catch {
    throw new Error(timeout.aborted ? "The service took too long to answer." : "The service did not answer.");
  }
  if (response.status === 401) dispatchEvent(new Event("locked"));
  throw await refusal(response);
}

export const get = (path, params, signal) => request("GET", path, { params, signal });
export const send = (method, path, params, content, signal) => request(method, path, { params, content, signal });

/** Those of the images that still exist. */
export async function imagesById(ids, signal) {
  const images = [];
  for (let start = 0; start < ids.length; start += IDS_IN_AN_ADDRESS) {
    const id = ids.slice(start, start + IDS_IN_AN_ADDRESS);
    images.push(...(await get("/images", { id, limit: id.length }, signal)).images);
  }
  return images;
}

/** Up to `count` images of a listing, from `offset` on. */
export async function listImages(params, offset, count) {
  const images = [];
  let cursor;
  do {
    const limit = Math.min(1000, count - images.length);
    const page = await get("/images", { ...params, limit, ...(cursor ? { cursor } : { offset }) });
    images.push(...page.images);
    cursor = page.next_cursor;
  } while (cursor && images.length < count);
  return images;
}
