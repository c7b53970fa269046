// One search. Whatever happens, the same step brings the service in line with the address and the notebook.

import { askAbout } from "../../lib/pictures.js";
import { nullIfGone } from "../../lib/problems.js";
import { amend, currentRoute } from "../../lib/route.js";
import { useService } from "../../lib/service.js";
import { oneAtATime, Store, useStore } from "../../lib/store.js";
import { useLayoutEffect, useMemo } from "../../lib/ui.js";
import { Notebook } from "./notebook.js";
import { Sessions } from "./session.js";

class Search extends Store {
  ranking = null;
  /** The reply of `GET /sessions/{id}`, while any marks steer the ranking. */
  learned = null;
  error = null;
  /** Something to tell the person that is no failure. */
  remark = null;
  #asked = {};
  #rankedQuery = null;
  #saved = {}; // The grades that the service has acknowledged.
  #sessions;
  #reading = new AbortController();
  #isClosed = false;

  constructor(subject) {
    super();
    this.notebook = new Notebook(subject);
    this.#sessions = new Sessions(this.notebook, (remark) => Object.assign(this, { remark }));
  }

  get round() {
    return this.notebook.marks.size && this.notebook.rounds(this.#asked.query?.color);
  }

  get unsavedCount() {
    return [...this.notebook.marks.keys()].filter((id) => this.stateOf({ id }) === "unsaved").length;
  }

  /** Whether the ranking on show is one for the query in the address. */
  get isCurrent() {
    return this.#rankedQuery === JSON.stringify(this.#asked.query);
  }

  grade({ id }) {
    return this.notebook.marks.get(id)?.grade ?? 0;
  }

  /** A mark is "saved", "unsaved", or set "aside" because it was made for other colours. */
  stateOf({ id }) {
    const mark = this.notebook.marks.get(id);
    if (mark && mark.color !== this.#asked.query?.color) return "aside";
    return mark?.grade === this.#saved[id] ? "saved" : "unsaved";
  }

  /** The images with a mark of this sign, the latest first. */
  marked(sign) {
    const images = [...this.notebook.marks.keys()].map((id) => this.#sessions.images.get(id));
    return images.filter((image) => image && Math.sign(this.grade(image)) === sign).reverse();
  }

  /** Follow the address. */
  show(asked, session) {
    if (session && !this.notebook.hasSession(session)) this.#sessions.toAdopt = session;
    else if (JSON.stringify(asked) === JSON.stringify(this.#asked)) return this.#showSession();
    this.#asked = asked;
    this.#reading.abort();
    this.update();
  }

  mark(image, grade) {
    if (grade === this.grade(image)) return;
    this.#sessions.images.set(image.id, image);
    this.#step(() => this.notebook.mark({ [image.id]: grade }, this.#asked.query.color));
  }

  clear() {
    const withdrawn = [...this.notebook.marks.keys()].map((id) => [id, 0]);
    this.#step(() => this.notebook.mark(Object.fromEntries(withdrawn), this.#asked.query.color));
  }

  /** Change the query. The marks stay. */
  refine(changes) {
    const { params } = currentRoute();
    this.notebook.noteChange(Object.fromEntries(Object.keys(changes).map((name) => [name, params[name] ?? null])));
    amend(changes);
  }

  undo() {
    this.#step(() => {
      const before = this.notebook.undo()?.before;
      if (before) amend(before);
    });
  }

  /** The collection has changed, so a marked image may have gone. */
  refresh() {
    this.#sessions.mayHaveLostImages = true;
    this.update();
  }

  close() {
    this.#isClosed = true;
    this.#reading.abort();
  }

  #step(note) {
    note();
    this.remark = null;
    this.changed();
    this.update();
  }

  /** Calls go one at a time, so that replies cannot overtake each other. */
  update = oneAtATime(async () => {
    if (this.#isClosed) return;
    this.#reading = new AbortController();
    try {
      if ((await this.#rank().catch(nullIfGone)) === null) {
        // A marked image or the session has gone, and both can be mended. If it is the query, this fails again.
        this.#sessions.mayHaveLostImages = true;
        await this.#rank();
      }
    } catch (error) {
      if (error.name !== "AbortError") this.error = error;
    }
    this.changed();
  });

  /** The results are drawn as soon as they come, and the weights follow. */
  async #rank() {
    await this.#sessions.gather(this.#asked.query);
    const { query, page } = this.#asked;
    const grades = this.notebook.grades(query.color);
    const isPlain = !Object.keys(grades).length;
    const ranking = await (isPlain
      ? askAbout("/query", { ...query, ...page }, this.#reading.signal)
      : this.#sessions.teach(query, page, grades));
    Object.assign(this, { ranking, error: null });
    this.#rankedQuery = JSON.stringify(query);
    this.#saved = grades;
    this.#showSession();
    if (!isPlain) this.changed();
    this.learned = isPlain ? null : await this.#sessions.read(ranking.session_id);
  }

  /** With its session, the address can be passed on to someone else. */
  #showSession() {
    const { view, params } = currentRoute();
    const session = this.ranking?.session_id ?? undefined;
    const isSettled = this.isCurrent && !this.#isClosed && !this.#sessions.toAdopt;
    if (isSettled && view === "search" && params.session !== session) amend({ session });
  }
}

/** `asked` is `{query, page}`. `subject` is the part of the query that never changes. */
export function useSearch(subject, asked, session) {
  const { settled } = useService();
  const search = useStore(useMemo(() => new Search(subject), []));
  useLayoutEffect(() => void search.show(asked, session), [JSON.stringify(asked), session]);
  const atFirst = useMemo(() => settled, []);
  useLayoutEffect(() => {
    if (settled !== atFirst) search.refresh();
  }, [settled]);
  useLayoutEffect(() => () => search.close(), []);
  return search;
}
