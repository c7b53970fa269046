// Accepting and refusing pictures for a tag. A verdict stays in hand until the service has it.

import { judge } from "../../lib/changes.js";
import { oneAtATime, Store, useStore } from "../../lib/store.js";
import { useMemo } from "../../lib/ui.js";

const VERDICTS = new Map([
  [1, "relevant"],
  [-1, "irrelevant"],
  [0, "withdrawn"],
]);

class Verdicts extends Store {
  error = null;
  #given = []; // Each `{image, grade}`, the latest last.
  #unsent = new Map();

  constructor(tag) {
    super();
    this.tag = tag;
  }

  get canUndo() {
    return this.#given.length > 0;
  }

  /** A verdict shows until the next list comes, which has new objects for its images. */
  grade(image) {
    return this.#unsent.get(image.id) ?? this.#given.findLast((each) => each.image === image)?.grade ?? 0;
  }

  /** Whether the person has said, on this visit, that the tag is right for it. */
  fits({ id }) {
    return this.#given.findLast(({ image }) => image.id === id)?.grade === 1;
  }

  give = (image, grade) => {
    if (grade === this.grade(image)) return;
    this.#given.push({ image, grade });
    this.#send(image, grade);
  };

  undo = () => {
    const { image } = this.#given.pop() ?? {};
    if (image) this.#send(image, image.tags.includes(this.tag) ? 1 : 0);
  };

  #send(image, grade) {
    this.#unsent.set(image.id, grade);
    this.changed();
    this.resend();
  }

  resend = oneAtATime(async () => {
    const sent = [...this.#unsent];
    const ids = (grade) => sent.filter(([, each]) => each === grade).map(([id]) => id);
    try {
      if (sent.length)
        await judge(this.tag, Object.fromEntries([...VERDICTS].map(([grade, name]) => [name, ids(grade)])));
      for (const [id, grade] of sent) if (this.#unsent.get(id) === grade) this.#unsent.delete(id);
      this.error = null;
    } catch (error) {
      this.error = new Error(`Your last choices are not saved. ${error.message}`);
    }
    this.changed();
  });
}

export const useVerdicts = (tag) => useStore(useMemo(() => new Verdicts(tag), [tag]));
