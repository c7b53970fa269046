// The marked pictures, gathered under the results.

import { number } from "../../lib/format.js";
import { useService } from "../../lib/service.js";
import { html } from "../../lib/ui.js";
import { Icon } from "../../parts/icon.js";
import { TagForm } from "../../parts/tags.js";
import { Thumbnail } from "../../parts/tile.js";

export function Tray({ search }) {
  const { readOnly } = useService();
  const [good, bad] = [search.marked(1), search.marked(-1)];
  const canUndo = search.ranking?.round > 0;
  if (!good.length && !bad.length && !canUndo) return null;
  const withdraw = (image) => search.mark(image, 0);
  return html`
    <section class="tray" aria-label="Marked">
      <div class="piles">
        <${Pile} kind="good" images=${good} withdraw=${withdraw} />
        <${Pile} kind="bad" images=${bad} withdraw=${withdraw} />
      </div>
      ${!readOnly && good.length > 0 && html`<${TagForm} images=${good} label="Tag all good as…" />`}
      <button type="button" class="button" onClick=${() => search.undo()}>
        <${Icon} name="undo" /><span class="spoken-if-narrow">Undo</span>
      </button>
    </section>
  `;
}

function Pile({ kind, images, withdraw }) {
  const item = (image) => html`
    <li key=${image.id}>
      <button type="button" title="Withdraw the mark" aria-label="Withdraw the mark on ${image.name}"
        onClick=${() => withdraw(image)}>
        <${Thumbnail} image=${image} loading="lazy" /><${Icon} name="undo" />
      </button>
    </li>
  `;
  if (!images.length) return null;
  return html`
    <div class="pile ${kind}">
      <p role="status"><b>${number(images.length)}</b> ${kind}</p>
      <ul aria-label="Marked ${kind}">${images.map(item)}</ul>
    </div>
  `;
}
