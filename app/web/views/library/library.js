import { counted } from "../../lib/format.js";
import { usePages } from "../../lib/pages.js";
import { amend, currentRoute, go, hrefWith } from "../../lib/route.js";
import { isRunning, useService } from "../../lib/service.js";
import { useStore } from "../../lib/store.js";
import { html, useMemo } from "../../lib/ui.js";
import { AddButtons } from "../../parts/choose.js";
import { Grid } from "../../parts/grid.js";
import { Button } from "../../parts/icon.js";
import { Failure, Loading, Notice } from "../../parts/notice.js";
import { Select } from "../../parts/select.js";
import { Viewer } from "../viewer/viewer.js";
import { apiFilters, Filters, withoutFilters } from "./filters.js";
import { Selection, SelectionBar } from "./selection.js";

const ORDERS = [
  ["", "Oldest first"],
  ["newest", "Newest first"],
];
const BY_DATE = ["taken", "By date taken"];

/** So that reload and Back return to the spot. A click may have changed the address before this view has gone. */
function keepPlace(index) {
  if (currentRoute().view === "library") amend({ at: index || null });
}

export function Library({ params }) {
  const { status, version, readOnly } = useService();
  const listing = { ...apiFilters(params), order: params.order };
  const pages = usePages(listing, version);
  const selection = useStore(useMemo(() => new Selection(), []));
  selection.pages = pages;
  if (!status.images) return html`<${Welcome} />`;

  function content() {
    if (pages.error) return html`<${Failure} error=${pages.error} retry=${() => pages.refresh()}>${showAll}<//>`;
    if (pages.total === null) return html`<${Loading} />`;
    if (!pages.total) return html`<${Notice} icon="search" title="No image passes these filters">${showAll}<//>`;
    return html`
      <${Grid} key=${JSON.stringify(listing)} pages=${pages} start=${Math.min(Number(params.at) || 0, pages.total - 1)}
        settled=${keepPlace} selection=${readOnly ? null : selection} />
    `;
  }

  const showAll = html`<a class="button" href=${withoutFilters()}>Show all</a>`;
  return html`
    <div class="bar library">
      <h1>Library</h1>
      <p class="quiet">
        ${pages.total !== null && counted(pages.total, "image")}
        <span class="wide"> · Click one to ${selection.isActive ? "select it, or with Shift a range" : "find its lookalikes"}</span>
      </p>
      <${Select} label="Order" icon="sort" options=${readOnly ? ORDERS : [...ORDERS, BY_DATE]} value=${params.order}
        change=${(order) => go(hrefWith({ order, at: null }))} />
      ${
        !readOnly &&
        html`<${Button} icon="select" compact kind=${selection.isActive ? "on" : ""} aria-pressed=${selection.isActive}
          onClick=${() => selection.setActive(!selection.isActive)}>Select many<//>`
      }
    </div>
    <${Filters} params=${params} />
    <div class="fill">${content()}</div>
    ${selection.isActive && html`<${SelectionBar} selection=${selection} />`}
    <${Viewer} params=${params} images=${pages.nearby()} />
  `;
}

function Welcome() {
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
      <div class="actions"><${AddButtons} /></div>
      <p>For a large folder, and to leave the files where they are:</p>
      <code>lookalike add --in-place ~/Pictures</code>
    <//>
  `;
}
