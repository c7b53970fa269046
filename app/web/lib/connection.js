// Whether the service can be reached. While it cannot, every request waits here, and all go on when it is back.

import { Alarm, Store } from "./store.js";

/** What the service's addresses begin with: nothing, or a prefix such as "/lookalike". */
export const PREFIX = new URL("../..", import.meta.url).pathname.slice(0, -1);
const PROBE_PAUSE_MS = 1500;
const PROBE_TIMEOUT_MS = 5000;

class Connection extends Store {
  isAway = false;
  comebacks = 0;
  #probing = null;
  #alarm = new Alarm();

  /** Resolves once the service is healthy, and says whether that took any waiting. */
  whenHealthy() {
    this.#probing ??= this.#probe().finally(() => {
      this.#probing = null;
    });
    return this.#probing;
  }

  probeNow() {
    this.#alarm.ring();
  }

  async #probe() {
    while (!(await isHealthy())) {
      this.isAway = true;
      this.changed();
      await this.#alarm.sleep(PROBE_PAUSE_MS);
    }
    if (!this.isAway) return false;
    this.isAway = false;
    this.comebacks++;
    this.changed();
    return true;
  }
}

function isHealthy() {
  return fetch(`${PREFIX}/health`, { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) }).then(
    ({ status }) => status < 500,
    () => false,
  );
}

export const connection = new Connection();
