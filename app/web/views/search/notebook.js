// All that a person has done in one search, step by step. It lasts as long as the tab does.
//
// The notebook, and not the service, is where marks are kept. So no failure, reload or change of query can lose
// them, and Undo only has to drop the last step.

import { PREFIX } from "../../lib/connection.js";

const ONE_GESTURE_MS = 700;

export class Notebook {
  /** Each is `{marks, color}`, with grades by image id, or `{before, at}`, with what a change of query replaced. */
  steps = [];
  /** The service's session for each form that the query has had. */
  #sessions = {};
  #key;

  constructor(subject) {
    this.#key = `lookalike.search${PREFIX} ${subject}`;
    const { steps = [], sessions = {} } = JSON.parse(sessionStorage.getItem(this.#key)) ?? {};
    this.#sessions = sessions;
    this.#keep(steps);
  }

  mark(marks, color) {
    this.#keep([...this.steps, { marks, color }]);
  }

  /** The many changes of a slider that is being dragged are one step. */
  noteChange(before) {
    const last = this.steps.at(-1);
    const at = Date.now();
    const goesOn =
      last?.before && at - last.at < ONE_GESTURE_MS && `${Object.keys(last.before)}` === `${Object.keys(before)}`;
    this.#keep(goesOn ? this.steps.with(-1, { ...last, at }) : [...this.steps, { before, at }]);
  }

  /** Drops the last step, and returns it. */
  undo() {
    const last = this.steps.at(-1);
    this.#keep(this.steps.slice(0, -1));
    return last;
  }

  /** As if these images had never been marked. */
  forget(ids) {
    const without = (marks) => Object.fromEntries(Object.entries(marks).filter(([id]) => !ids.includes(Number(id))));
    const steps = this.steps.map((step) => (step.marks ? { ...step, marks: without(step.marks) } : step));
    this.#keep(steps.filter((step) => step.before || Object.keys(step.marks).length));
  }

  /** The grades that steer a search. What was good for one mix of colours says nothing about another. */
  grades(color) {
    const steering = [...this.marks].filter(([, mark]) => mark.color === color);
    return Object.fromEntries(steering.map(([id, { grade }]) => [id, grade]));
  }

  mentions(id) {
    return this.steps.some(({ marks }) => marks && id in marks);
  }

  rounds(color) {
    return this.steps.filter((step) => step.marks && step.color === color).length;
  }

  sessionFor(query) {
    return this.#sessions[JSON.stringify(query)];
  }

  hasSession(id) {
    return Object.values(this.#sessions).includes(id);
  }

  keepSession(query, id) {
    this.#sessions[JSON.stringify(query)] = id;
    this.#keep(this.steps);
  }

  #keep(steps) {
    this.steps = steps;
    /** By image id, the `{grade, color}` of each standing mark, the latest last. */
    this.marks = new Map();
    for (const { marks = {}, color } of steps) {
      for (const [id, grade] of Object.entries(marks)) {
        this.marks.delete(Number(id));
        if (grade) this.marks.set(Number(id), { grade, color });
      }
    }
    if (steps.length) sessionStorage.setItem(this.#key, JSON.stringify({ steps, sessions: this.#sessions }));
    else sessionStorage.removeItem(this.#key);
  }
}
