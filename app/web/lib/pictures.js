// Pictures to search by. They stay in this browser for a day, so that reload and Back can use them again.

import { request } from "./api.js";
import { go, href } from "./route.js";

const STORE = "pictures";
const DAY_MS = 86_400_000;

export async function searchByFile(file) {
  const key = Date.now();
  const bytes = await file.arrayBuffer();
  await withStore("readwrite", (store) => {
    store.delete(IDBKeyRange.upperBound(key - DAY_MS));
    return store.put(bytes, key);
  });
  go(href("search", { picture: key }));
}

/** Asks `path` about a query: by POST if it is a kept `picture`, and otherwise by `method`. */
export async function askAbout(path, { picture, ...params }, signal, method = "GET") {
  const content = picture && (await keptPicture(picture));
  const seconds = picture || params.text ? 60 : undefined; // The first search by words loads a model.
  return request(picture ? "POST" : method, path, { params, content, signal, seconds });
}

async function keptPicture(key) {
  const bytes = await withStore("readonly", (store) => store.get(Number(key) || 0));
  if (!bytes) throw new Error("This browser does not have that picture. Drop or paste it again.");
  if (!bytes.byteLength) throw new Error("The file is empty.");
  return new Blob([bytes]);
}

async function withStore(mode, work) {
  const opening = indexedDB.open("lookalike");
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  const database = await outcome(opening);
  return outcome(work(database.transaction(STORE, mode).objectStore(STORE))).finally(() => database.close());
}

function outcome(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
