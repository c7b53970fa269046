// The service's side of a search with marks: its sessions, and the images that the marks are on.

import { get, imagesById, request } from "../../lib/api.js";
import { askAbout } from "../../lib/pictures.js";
import { nullIfGone } from "../../lib/problems.js";

export class Sessions {
  /** Every image that has had a mark, by id. */
  images = new Map();
  /** Set this to have the next `gather` check that every marked image still exists. */
  mayHaveLostImages = false;
  /** A session with marks that the notebook may lack, such as one from a link. */
  toAdopt = null;
  #gone = new Set(); // The ids of marked images that have been removed.
  #latest = null; // The session as it was last read, unless it may have changed since.

  /** `remark(sentence)` tells the person of what is lost beyond repair. */
  constructor(notebook, remark) {
    this.notebook = notebook;
    this.remark = remark;
  }

  /** The reply of `GET /sessions/{id}`, or null if it has expired. */
  async read(id) {
    this.#latest = await get(`/sessions/${encodeURIComponent(id)}`).catch(nullIfGone);
    return this.#latest;
  }

  /** The ranking. Every grade is sent, so a call that is repeated, or follows a failed one, ends in the same state. */
  async teach(query, page, grades) {
    let id = this.notebook.sessionFor(query);
    const session = id && (this.#latest?.session_id === id ? this.#latest : await this.read(id));
    this.#latest = null;
    if (!session) {
      id = (await askAbout("/sessions", { ...query, k: 1 }, undefined, "POST")).session_id;
      this.notebook.keepSession(query, id);
    }
    const withdrawn = Object.fromEntries(Object.keys(session?.marks ?? {}).map((image) => [image, 0]));
    const content = { session_id: id, grades: { ...withdrawn, ...grades } };
    return request("POST", "/feedback", { params: { ...page, unseen: true }, content });
  }

  /** Loads the marked images that are not known yet, and drops the marks of those that have gone. */
  async gather(query) {
    if (this.toAdopt) await this.#adopt(this.toAdopt, query);
    this.toAdopt = null;
    const ids = [...this.notebook.marks.keys()].filter((id) => this.mayHaveLostImages || !this.images.has(id));
    this.mayHaveLostImages = false;
    const found = new Map((await imagesById(ids)).map((image) => [image.id, image]));
    for (const [id, image] of found) this.images.set(id, image);
    const gone = ids.filter((id) => !found.has(id));
    if (!gone.length) return;

    this.toAdopt = this.notebook.sessionFor(query); // A merge hands marks on to the copy that is kept.
    this.notebook.forget(gone);
    for (const id of gone) this.#gone.add(id);
    this.remark("A marked picture is no longer in the library. Your other marks are kept.");
    await this.gather(query);
  }

  async #adopt(id, query) {
    const session = await this.read(id);
    if (!session) {
      if (!this.notebook.marks.size) this.remark("The marks of this link have expired, so the search starts afresh.");
      return;
    }
    const isNew = ([image]) => !this.#gone.has(Number(image)) && !this.notebook.mentions(image);
    const marks = Object.entries(session.marks).filter(isNew);
    if (marks.length) this.notebook.mark(Object.fromEntries(marks), query.color);
    this.notebook.keepSession(query, id);
  }
}
