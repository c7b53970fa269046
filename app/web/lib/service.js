// What every screen knows about the service, and the one way in which they all learn that something has changed.

import { get } from "./api.js";
import { connection } from "./connection.js";
import { Alarm, Store } from "./store.js";
import { createContext, useContext } from "./ui.js";

const BUSY_POLL_MS = 1000;
const IDLE_POLL_MS = 3000;
const DAY_MS = 86_400_000;

export const Service = createContext();

/**
 * `{status, tags, features, readOnly, version, settled}`. A screen loads its data again when `version` changes.
 * `settled` is the same, except that it waits for imports to end: it is for what is costly, or must hold still.
 */
export const useService = () => useContext(Service);
export const isRunning = (job) => job.state === "running";

class Watcher extends Store {
  facts = null;
  error = null;
  isLocked = false;
  /** Whether this page is itself in the middle of many changes. */
  isWorking = false;
  #refreshes = 0;
  #news = null;
  #alarm = new Alarm();

  /** Have every screen load its data again. */
  refresh() {
    this.#refreshes++;
    this.#alarm.ring();
  }

  async watch() {
    addEventListener("locked", () => {
      this.isLocked = true;
      this.changed();
    });
    document.addEventListener("visibilitychange", () => this.#alarm.ring());
    connection.listen(() => connection.isAway || this.#alarm.ring());
    while (!this.isLocked) {
      const refreshes = this.#refreshes;
      if (!this.facts || !document.hidden) await this.#poll();
      const isBusy = !this.facts?.status.images || this.#isBusy(this.facts.status);
      if (refreshes === this.#refreshes) await this.#alarm.sleep(isBusy ? BUSY_POLL_MS : IDLE_POLL_MS);
    }
  }

  #isBusy(status) {
    return this.isWorking || status.model_change?.state === "preparing" || status.jobs.some(isRunning);
  }

  async #poll() {
    const [facts, error] = [this.facts, this.error];
    try {
      await this.#read();
      this.error = null;
      reloadBrokenThumbnails();
    } catch (failure) {
      this.error = failure;
    }
    if (facts !== this.facts || error !== this.error) this.changed();
  }

  async #read() {
    const news = [this.#refreshes, connection.comebacks, Math.floor(Date.now() / DAY_MS)].join(); // Addresses expire.
    const status = await get("/status");
    const version = JSON.stringify([news, { ...status, jobs: null }]);
    const settled = this.#isBusy(status) && news === this.#news ? this.facts.settled : version;
    const known = version === this.facts?.version ? this.facts : await gather();
    const isSame = known.settled === settled && JSON.stringify(known.status) === JSON.stringify(status);
    if (!isSame) this.facts = { ...known, status, version, settled };
    this.#news = news;
  }
}

export const watcher = new Watcher();

async function gather() {
  const [{ features }, { tags }, access] = await Promise.all(
    ["/features", "/tags", "/access"].map((path) => get(path)),
  );
  return { tags: new Map(Object.entries(tags)), readOnly: access.read_only, features: features.map(withHue) };
}

/** Each feature keeps one colour everywhere, along a spectrum from violet to coral. */
function withHue(feature, index, features) {
  return { ...feature, hue: 295 - (285 * index) / Math.max(1, features.length - 1) };
}

function reloadBrokenThumbnails() {
  for (const image of document.querySelectorAll("img[src*='/thumbnail?']")) {
    if (image.complete && !image.naturalWidth) image.setAttribute("src", image.getAttribute("src"));
  }
}
