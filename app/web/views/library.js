import { counted } from "../lib/format.js";
import { usePages } from "../lib/pages.js";
import { amend, currentRoute, href, hrefWith } from "../lib/route.js";
import { isRunning, useService } from "../lib/service.js";
import { html } from "../lib/ui.js";
import { AddButtons } from "../parts/choose.js";
import { Grid } from "../parts/grid.js";
import { Icon } from "../parts/icon.js";
import { Failure, Loading, Notice } from "../parts/notice.js";
import { TagFilter } from "../parts/tags.js";
import { Viewer } from "./viewer.js";

/** So that reload and Back return to the spot. A click may have changed the address before this view has gone. */
function keepPlace(index) {
  if (currentRoute().view === "library") amend({ at: index || null });
}

export function Library({ params, add }) {
  const { status } = useService();
  const { tag, order } = params;
  const pages = usePages({ tag, order }, status);
  const newest = order === "newest";
  if (!status.images) return html`<${Welcome} add=${add} />`;

  function content() {
    if (pages.error) return html`<${Failure} error=${pages.error} retry=${() => pages.refresh()} />`;
    if (pages.total === null) return html`<${Loading} />`;
    if (pages.total) {
      const start = Math.min(Number(params.at) || 0, pages.total - 1);
      return html`<${Grid} key="${tag} ${order}" pages=${pages} start=${start} settled=${keepPlace} />`;
    }
    return html`
      <${Notice} icon="tag" title="No image has this tag"><a class="button" href=${href("library")}>Show all</a><//>
    `;
  }

  return html`
    <div class="bar">
      <h1>Library</h1>
      <p class="quiet">
        ${pages.total !== null && counted(pages.total, "image")}
        <span class="wide"> · Click one to find its lookalikes</span>
      </p>
      <${TagFilter} tag=${tag} />
      <a class="button" href=${hrefWith({ order: newest ? null : "newest", at: null })}>
        <${Icon} name="sort" /><span class="spoken-if-narrow">${newest ? "Newest first" : "Oldest first"}</span>
      </a>
    </div>
    ${content()}
    <${Viewer} params=${params} images=${pages.nearby()} />
  `;
}

function Welcome({ add }) {
  const { status, readOnly } = useService();
  if (status.jobs.some(isRunning)) {
    return html`<${Notice} icon="picture" title="Reading your pictures"><p>The first will be here in a moment.</p><//>`;
  }
  if (readOnly) {
    return html`<${Notice} icon="picture" title="No pictures yet"><p>Adding them takes the full key.</p><//>`;
  }
  return html`
    <${Notice} icon="picture" title="Add your first pictures">
      <p>Drop files or a folder anywhere on this page. Then click a picture to find its lookalikes.</p>
      <div class="actions"><${AddButtons} add=${add} /></div>
      <p>For a large folder, and to leave the files where they are:</p>
      <code>lookalike add --in-place ~/Pictures</code>
    <//>
  `;
}
