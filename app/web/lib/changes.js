// Changes to the collection. Every screen follows each one, and leaving the page with one unsent asks first.

import { imagesById, request } from "./api.js";
import { watcher } from "./service.js";

let unsent = 0;
addEventListener("beforeunload", (event) => unsent && event.preventDefault());

/** Does `work`, which must not be lost to a reload. */
export async function guarded(work) {
  unsent++;
  try {
    return await work();
  } finally {
    unsent--;
  }
}

export function change(method, path, options) {
  return guarded(() => request(method, path, { seconds: 60, ...options })).finally(() => watcher.refresh());
}

/** The service changes all of the images or none. If some have been removed meanwhile, this acts on the others. */
async function onThoseLeft(ids, act) {
  try {
    await act(ids);
  } catch (error) {
    if (error.status !== 404) throw error;
    const left = (await imagesById(ids)).map(({ id }) => id);
    if (left.length) await act(left);
  }
}

export function tagImages(ids, tag) {
  const patch = (id) => ({ id, add_tags: [tag] });
  return onThoseLeft(ids, (left) => change("PATCH", "/images", { content: left.map(patch) }));
}

export function removeImages(ids) {
  return onThoseLeft(ids, (left) => change("POST", "/images/delete", { content: { ids: left } }));
}

/** `verdicts` has lists of ids under any of `relevant`, `irrelevant` and `withdrawn`. */
export function judge(tag, verdicts) {
  return onThoseLeft(Object.values(verdicts).flat(), (left) => {
    const lists = Object.entries(verdicts).map(([verdict, ids]) => [verdict, ids.filter((id) => left.includes(id))]);
    return change("POST", "/tags/suggestions", { params: { name: tag, k: 1 }, content: Object.fromEntries(lists) });
  });
}
