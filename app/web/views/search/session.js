// One search and its feedback. A plain query writes nothing; the first mark opens a session.

import { get, imagesById, send } from "../../lib/api.js";
import { keptPicture } from "../../lib/pictures.js";
import { amend } from "../../lib/route.js";
import { useLayoutEffect, useMemo, useState } from "../../lib/ui.js";

const sessionPath = (id) => `/sessions/${encodeURIComponent(id)}`;

async function post(path, { picture, ...query }, options, signal) {
  return send("POST", path, { ...query, ...options }, picture && (await keptPicture(picture)), signal);
}

class Search {
  ranking = null;
  /** The reply of `GET /sessions/{id}`, once there is one. */
  learned = null;
  error = null;
  #asked = {};
  #images = new Map(); // every image that has had a mark, the latest last
  #unsent = new Map();
  #queue = Promise.resolve(); // calls go one at a time, so that replies cannot overtake each other
  #reading = new AbortController();
  #closed = false;

  constructor(changed) {
    this.changed = changed;
  }

  grade(image) {
    return this.#unsent.get(image.id) ?? this.learned?.marks[image.id] ?? 0;
  }

  /** The images with a mark of this sign, the latest first. */
  marked(sign) {
    return [...this.#images.values()].filter((image) => Math.sign(this.grade(image)) === sign).reverse();
  }

  /** Follow the address. */
  show(asked) {
    if (JSON.stringify(asked) === JSON.stringify(this.#asked)) return;
    this.#asked = asked;
    this.reload();
  }

  reload() {
    this.#reading.abort();
    this.#reading = new AbortController();
    const { signal } = this.#reading;
    this.#run(() => {
      const { query, page, session } = this.#asked;
      if (session) return get("/query", { session, ...this.#options }, signal);
      return query.picture ? post("/query", query, page, signal) : get("/query", { ...query, ...page }, signal);
    });
  }

  async mark(image, grade) {
    this.#images.delete(image.id);
    this.#images.set(image.id, image);
    this.#unsent.set(image.id, grade);
    this.changed();
    await this.#run(async () => {
      if (!this.#asked.session) await this.#open(this.#asked.query);
      return this.#teach({ [image.id]: grade });
    });
    if (this.#unsent.get(image.id) === grade) this.#unsent.delete(image.id);
    this.changed();
  }

  undo() {
    this.#run(() => {
      const { round, session_id } = this.ranking;
      return round ? send("POST", `${sessionPath(session_id)}/undo`, { round, ...this.#options }) : this.ranking;
    });
  }

  /** Change the query. A session is bound to its query, so the marks move to a new one. */
  refine(changes) {
    const marked = [...this.marked(1), ...this.marked(-1)];
    if (!marked.length) return amend({ ...changes, session: null });
    const grades = Object.fromEntries(marked.map((image) => [image.id, this.grade(image)]));
    this.#run(async () => {
      await this.#open({ ...this.#asked.query, ...changes });
      return this.#teach(grades);
    });
  }

  close() {
    this.#closed = true;
    this.#reading.abort();
  }

  get #options() {
    return { ...this.#asked.page, unseen: true };
  }

  async #open(query) {
    const session = (await post("/sessions", query, { k: 1 })).session_id;
    this.#asked = { ...this.#asked, query, session };
    if (!this.#closed) amend({ ...query, session });
  }

  #teach(grades) {
    return send("POST", "/feedback", this.#options, { session_id: this.#asked.session, grades });
  }

  /** The results are drawn as soon as they come, and the weights follow. */
  #run(rank) {
    this.#queue = this.#queue.then(async () => {
      try {
        this.ranking = await rank();
        this.error = null;
        this.changed();
        this.learned = this.ranking.session_id && (await this.#read(this.ranking.session_id));
      } catch (error) {
        if (error.name !== "AbortError") this.error = error;
      }
      this.changed();
    });
    return this.#queue;
  }

  async #read(session) {
    const learned = await get(sessionPath(session));
    const unknown = Object.keys(learned.marks).filter((id) => !this.#images.has(Number(id)));
    for (const image of await imagesById(unknown)) this.#images.set(image.id, image);
    return learned;
  }
}

/** `asked` is `{query, page, session}`. */
export function useSearch(asked) {
  const [, setDraws] = useState(0);
  const search = useMemo(() => new Search(() => setDraws((count) => count + 1)), []);
  useLayoutEffect(() => search.show(asked), [JSON.stringify(asked)]);
  useLayoutEffect(() => () => search.close(), []);
  return search;
}
