// Work on many things, such as files to add or groups to merge, with one true account of what became of each.

import { guarded } from "./changes.js";
import { PREFIX } from "./connection.js";
import { watcher } from "./service.js";
import { Store } from "./store.js";

const UNFINISHED = `lookalike.unfinished${PREFIX}`;

/**
 * A `kind` has its `title`, how many to do `atOnce`, and `work(item)`, which gives `{outcome, note}` or throws.
 * `summary(counts)` and `unfinished(count)` put the end into words. Every item has a `name`.
 */
class Task {
  total = 0;
  done = 0;
  counts = {};
  notes = [];
  failures = [];
  #waiting = [];
  #workers = 0;

  constructor(kind) {
    this.kind = kind;
  }

  get isRunning() {
    return this.done < this.total;
  }

  add(items) {
    this.total += items.length;
    this.#waiting = [...items.toReversed(), ...this.#waiting];
    while (this.#workers < this.kind.atOnce && this.#waiting.length) guarded(() => this.#work());
    tasks.report();
  }

  retry() {
    const items = this.failures.splice(0).map(({ item }) => item);
    this.total -= items.length;
    this.done -= items.length;
    this.add(items);
  }

  /** What has begun is finished, and the rest is counted as left out. */
  stop() {
    const { length } = this.#waiting.splice(0);
    this.#count("stopped", length);
    tasks.report();
  }

  #count(outcome, items) {
    this.counts[outcome] = (this.counts[outcome] ?? 0) + items;
    this.done += items;
  }

  async #work() {
    this.#workers++;
    while (this.#waiting.length) {
      const item = this.#waiting.pop();
      try {
        const { outcome, note } = await this.kind.work(item);
        if (note) this.notes.push({ name: item.name, reason: note });
        this.#count(outcome, 1);
      } catch (error) {
        const mayPass = !error.isFinal && !(error.status < 500);
        this.failures.push({ name: item.name, reason: error.message, item, mayPass });
        this.done++;
      }
      tasks.report();
    }
    if (--this.#workers) return;
    watcher.refresh();
    this.kind.ended?.(this.counts);
  }
}

class Tasks extends Store {
  all = [];
  /** What a reload cut short, as a sentence. */
  interrupted = sessionStorage.getItem(UNFINISHED);

  /** The items join the running task of their kind, or replace its finished one. */
  start(kind, items) {
    const task = this.all.find((each) => each.kind === kind && each.isRunning) ?? new Task(kind);
    this.all = [...this.all.filter((each) => each.kind !== kind), task];
    this.interrupted = null;
    task.add(items);
  }

  dismiss(task) {
    this.all = this.all.filter((each) => each !== task);
    if (!task) this.interrupted = null;
    this.report();
  }

  report() {
    const running = this.all.filter((task) => task.isRunning);
    watcher.isWorking = running.length > 0;
    sessionStorage.setItem(UNFINISHED, running.map((task) => task.kind.unfinished(task.total - task.done)).join(" "));
    this.changed();
  }
}

export const tasks = new Tasks();

/** A failure that another try would not mend. */
export const finalError = (message) => Object.assign(new Error(message), { isFinal: true });
