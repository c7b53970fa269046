// A window on a list of any length: only the pages near it are fetched, and only a few are kept.

import { get } from "./api.js";
import { Store, useStore } from "./store.js";
import { useLayoutEffect, useMemo } from "./ui.js";

const PAGE = 120;
const KEPT = 24;
const PAUSE_MS = 60; // between fetches, so that dragging the scrollbar does not ask for every page it passes

class Pages extends Store {
  total = null;
  error = null;
  #loaded = new Map();
  #loading = new Map();
  #stale = new Set();
  #wanted = [0];
  #pause = null;

  constructor(params) {
    super();
    this.params = params;
  }

  at(index) {
    return this.#loaded.get(Math.floor(index / PAGE))?.[index % PAGE];
  }

  /** Where an image is in the whole list, or -1 if it is not in a wanted page. */
  indexOf(id) {
    for (const page of this.#wanted) {
      const place = this.#loaded.get(page)?.findIndex((image) => image.id === id);
      if (place >= 0) return page * PAGE + place;
    }
    return -1;
  }

  /** The loaded images of the wanted pages, in order. */
  nearby() {
    return this.#wanted.flatMap((page) => this.#loaded.get(page) ?? []);
  }

  /** Have the images from `first` to `last` ready, with half a page on either side. */
  want(first, last) {
    const from = Math.floor(Math.max(0, first - PAGE / 2) / PAGE);
    const to = Math.floor((last + PAGE / 2) / PAGE);
    this.#wanted = Array.from({ length: to - from + 1 }, (_, step) => from + step);
    this.#abort((page) => !this.#wanted.includes(page));
    this.#fetchMissing();
  }

  /** Fetch again. What is on show stays until its successor arrives. */
  refresh() {
    this.error = null;
    this.#stale = new Set([...this.#loaded.keys(), ...this.#loading.keys()]);
    this.#fetchMissing();
  }

  close() {
    this.#wanted = [];
    this.#abort(() => true);
  }

  #abort(isUnwanted) {
    for (const [page, controller] of this.#loading) if (isUnwanted(page)) controller.abort();
  }

  #fetchMissing() {
    const isMissing = (page) => !this.#loading.has(page) && (!this.#loaded.has(page) || this.#stale.has(page));
    const missing = this.#wanted.filter(isMissing);
    if (this.#pause || this.error || !missing.length) return;
    for (const page of missing) this.#fetch(page);
    this.#pause = setTimeout(() => {
      this.#pause = null;
      this.#fetchMissing();
    }, PAUSE_MS);
  }

  async #fetch(page) {
    const controller = new AbortController();
    this.#loading.set(page, controller);
    this.#stale.delete(page);
    for (const old of this.#loaded.keys()) {
      if (this.#loaded.size >= KEPT && !this.#wanted.includes(old)) this.#loaded.delete(old);
    }
    try {
      const { images, total } = await get(
        "/images",
        { ...this.params, offset: page * PAGE, limit: PAGE },
        controller.signal,
      );
      this.#loaded.set(page, images);
      this.total = total;
    } catch (error) {
      if (controller.signal.aborted) this.#loaded.delete(page);
      else this.error = error;
    }
    this.#loading.delete(page);
    this.changed();
    this.#fetchMissing();
  }
}

/** The pages of `GET /images` with these parameters, fetched again whenever `version` changes. */
export function usePages(params, version) {
  const pages = useStore(useMemo(() => new Pages(params), [JSON.stringify(params)]));
  useLayoutEffect(() => pages.refresh(), [pages, version]);
  useLayoutEffect(() => () => pages.close(), [pages]);
  return pages;
}
