// Selecting many images, to tag, export or remove them.

import { listImages, request } from "../../lib/api.js";
import { guarded, tagImages } from "../../lib/changes.js";
import { counted, fileSize, number, sum } from "../../lib/format.js";
import { Store } from "../../lib/store.js";
import { html, useState, useWindowEvent } from "../../lib/ui.js";
import { Confirm } from "../../parts/confirm.js";
import { Button, IconButton } from "../../parts/icon.js";
import { Trouble } from "../../parts/notice.js";
import { ConfirmRemoval } from "../../parts/remove.js";
import { TagForm } from "../../parts/tags.js";

/** As many as the service changes in one step. */
const MOST = 10_000;
const EXPORT_SECONDS = 3600;

export class Selection extends Store {
  /** While it is, a click on a picture selects it. */
  isActive = false;
  images = new Map();
  error = null;
  /** The list on show, in which ranges are taken. */
  pages = null;
  #anchor = null;

  has(image) {
    return this.images.has(image.id);
  }

  /** With `asRange`, all from the last one that was toggled up to this one are selected. */
  toggle(image, asRange) {
    const index = this.pages.indexOf(image.id);
    const from = this.#anchor?.pages === this.pages ? this.#anchor.index : null;
    this.#anchor = { pages: this.pages, index };
    if (asRange && from !== null) return this.addRange(Math.min(from, index), Math.abs(from - index) + 1);
    this.#add(this.images.delete(image.id) ? [] : [image]);
  }

  async addRange(first, count) {
    try {
      this.#add(await listImages(this.pages.params, first, Math.min(count, MOST + 1)));
    } catch (error) {
      this.error = error;
      this.changed();
    }
  }

  setActive(isActive) {
    Object.assign(this, { isActive, images: new Map(), error: null });
    this.#anchor = null;
    this.changed();
  }

  #add(images) {
    const added = images.filter((image) => !this.has(image));
    const room = MOST - this.images.size;
    for (const image of added.slice(0, room)) this.images.set(image.id, image);
    this.error = added.length > room ? new Error(`At most ${number(MOST)} can be selected at a time.`) : null;
    this.isActive = true;
    this.changed();
  }
}

export function SelectionBar({ selection }) {
  const [Question, setQuestion] = useState(null);
  const images = [...selection.images.values()];
  const ids = [...selection.images.keys()];
  const end = () => selection.setActive(false);
  useWindowEvent("keydown", ({ key }) => key === "Escape" && !document.querySelector("dialog, :popover-open") && end());
  return html`
    <${Trouble} error=${selection.error} />
    <section class="tray" aria-label="Selection">
      <div class="piles">
        <${IconButton} icon="close" label="Stop selecting" onClick=${end} />
        <p role="status">${number(images.length)} selected</p>
        <button type="button" class="link" onClick=${() => selection.addRange(0, selection.pages.total || 1)}>Select all</button>
      </div>
      ${
        images.length > 0 &&
        html`
          <${TagForm} count=${ids.length} label="Tag them as…" apply=${(tag) => tagImages(ids, tag)} />
          <${Button} icon="download" compact onClick=${() => setQuestion(() => ConfirmExport)}>Export<//>
          <${Button} icon="trash" compact onClick=${() => setQuestion(() => ConfirmRemoval)}>Remove<//>`
      }
    </section>
    ${Question && html`<${Question} images=${images} removed=${end} close=${() => setQuestion(null)} />`}
  `;
}

function ConfirmExport({ images, close }) {
  const present = images.filter(({ file }) => !file.missing);
  async function act() {
    const content = { ids: images.map(({ id }) => id) };
    const archive = await guarded(() => request("POST", "/images/export", { content, seconds: EXPORT_SECONDS }));
    const link = Object.assign(document.createElement("a"), {
      href: URL.createObjectURL(archive),
      download: "lookalike.zip",
    });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }
  return html`
    <${Confirm} title="Export ${counted(images.length, "image")}?" action="Download" act=${act} close=${close}>
      <p>
        You get a ZIP file of about ${fileSize(sum(present.map(({ file }) => file.bytes ?? 0)))}, with copies of the originals and a spreadsheet of their names, tags and metadata. The library stays as it is.
      </p>
      ${present.length < images.length && html`<p>${counted(images.length - present.length, "missing original")} will be left out.</p>`}
    <//>
  `;
}
