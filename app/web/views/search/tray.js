// The marked pictures, gathered under the results.

import { judge } from "../../lib/changes.js";
import { counted, number } from "../../lib/format.js";
import { useService } from "../../lib/service.js";
import { html } from "../../lib/ui.js";
import { Button, Icon, IconButton } from "../../parts/icon.js";
import { TagForm } from "../../parts/tags.js";
import { Thumbnail } from "../../parts/tile.js";

const ids = (images) => images.map(({ id }) => id);

export function Tray({ search }) {
  const { readOnly } = useService();
  if (!search.notebook.steps.length) return null;
  const [good, bad] = [search.marked(1), search.marked(-1)];
  const saveAs = (tag) => judge(tag, { relevant: ids(good), irrelevant: ids(bad) });
  return html`
    <section class="tray" aria-label="Marked">
      <${State} search=${search} marked=${[...good, ...bad]} />
      <div class="piles">
        <${Pile} kind="good" images=${good} search=${search} />
        <${Pile} kind="bad" images=${bad} search=${search} />
      </div>
      ${!readOnly && good.length > 0 && html`<${TagForm} count=${good.length} label="Tag all good as…" apply=${saveAs} />`}
      <${Button} icon="undo" compact onClick=${() => search.undo()}>Undo<//>
      ${search.notebook.marks.size > 0 && html`<${IconButton} icon="close" label="Clear the marks" onClick=${() => search.clear()} />`}
    </section>
  `;
}

function State({ search, marked }) {
  const { unsavedCount } = search;
  if (unsavedCount)
    return html`<p key="unsaved" class="state unsaved">${counted(unsavedCount, "mark")} not saved yet</p>`;
  if (!marked.some((image) => search.stateOf(image) === "aside")) return null;
  return html`<p key="aside" class="state">Marks made for other colours are kept, but do not steer</p>`;
}

function Pile({ kind, images, search }) {
  // The second click of a double click would land on the picture that has moved up.
  const item = (image) => html`
    <li key=${image.id} class=${search.stateOf(image)}>
      <button type="button" title="Withdraw the mark" aria-label="Withdraw the mark on ${image.name}"
        onClick=${({ detail }) => detail < 2 && search.mark(image, 0)}>
        <${Thumbnail} image=${image} loading="lazy" /><${Icon} name="undo" />
      </button>
    </li>
  `;
  function onWheel({ currentTarget, deltaY }) {
    currentTarget.scrollLeft += deltaY;
  }
  if (!images.length) return null;
  return html`
    <div class="pile ${kind}">
      <p role="status"><b>${number(images.length)}</b> ${kind}</p>
      <ul aria-label="Marked ${kind}" onWheel=${onWheel}>${images.map(item)}</ul>
    </div>
  `;
}
