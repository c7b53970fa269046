// State that lives outside components, and work that must not overlap itself.

import { useLayoutEffect, useState } from "./ui.js";

export class Store {
  #listeners = new Set();

  changed() {
    for (const listener of this.#listeners) listener();
  }

  /** Returns the function that stops listening. */
  listen(listener) {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

/** Draws the component again whenever the store has changed. */
export function useStore(store) {
  const [, setDraws] = useState(0);
  useLayoutEffect(() => store.listen(() => setDraws((count) => count + 1)), [store]);
  return store;
}

/** A function that starts `work`. However often it is called while that runs, the work runs once more afterwards. */
export function oneAtATime(work) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await work();
      }
    } finally {
      isRunning = false;
    }
  };
}

/** A pause that `ring` ends early. */
export class Alarm {
  ring = () => {};

  sleep(milliseconds) {
    return new Promise((resolve) => {
      this.ring = resolve;
      setTimeout(resolve, milliseconds);
    });
  }
}
