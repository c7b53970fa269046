import { plainKey } from "../../lib/keys.js";
import { amend, href } from "../../lib/route.js";
import { useService } from "../../lib/service.js";
import { html, memo, useMemo, useWindowEvent } from "../../lib/ui.js";
import { Cards, More, PAGE } from "../../parts/cards.js";
import { IconButton } from "../../parts/icon.js";
import { Failure, Loading, Notice } from "../../parts/notice.js";
import { TagFilter } from "../../parts/tags.js";
import { Tile } from "../../parts/tile.js";
import { Viewer } from "../viewer.js";
import { Query } from "./query.js";
import { useSearch } from "./session.js";
import { Tray } from "./tray.js";
import { Weights } from "./weights.js";
import { Reasons, reasonsFor, Why } from "./why.js";

export function Search({ params }) {
  return html`<${Workspace} key=${[params.id, params.picture, params.text].join()} params=${params} />`;
}

function Workspace({ params }) {
  const { features } = useService();
  const { id, picture, color, text, region = null, weights = null, session = null, tag } = params;
  const query = { id, picture, color, text, region, weights };
  const search = useSearch({ query, page: { tag, k: Number(params.k) || PAGE }, session });
  const { ranking, error } = search;
  const reasons = useMemo(() => ranking && reasonsFor(ranking, features), [ranking, features]);
  useWindowEvent("keydown", (event) => plainKey(event) === "u" && ranking && !params.view && search.undo());

  function content() {
    if (error) {
      const anew =
        session &&
        html`<button type="button" class="button" onClick=${() => amend({ session: null })}>Start afresh</button>`;
      return html`
        <${Failure} error=${error} retry=${() => search.reload()}>
          ${anew}<a class="button" href=${href("library")}>Library</a>
        <//>
      `;
    }
    if (!ranking) return html`<${Loading} />`;
    if (ranking.results.length) return html`<${Results} search=${search} reasons=${reasons} />`;
    return html`<${Notice} icon="search"
      title="No more results"><p>Every other image is marked or filtered out.</p><//>`;
  }

  return html`
    <div class="search">
      <section class="panel" aria-label="The query and its weights">
        <${Query} query=${query} refine=${(changes) => search.refine(changes)} />
        ${ranking && html`<${Weights} search=${search} query=${query} />`}
      </section>
      <div class="results">
        <div class="bar">
          <h1>Lookalikes</h1>
          <p class="quiet">Mark a few good or bad, and it learns what you mean</p>
          <p class="keys quiet"><kbd>G</kbd> good <kbd>B</kbd> bad <kbd>V</kbd> view <kbd>U</kbd> undo</p>
          <${TagFilter} tag=${tag} />
        </div>
        <div class="scroller">${content()}</div>
        <${Tray} search=${search} />
      </div>
    </div>
    <${Viewer} params=${params} images=${ranking?.results ?? []} explain=${(image) => html`<${Reasons}
      reasons=${reasons.get(image.id)} />`} />
  `;
}

function Results({ search, reasons }) {
  const { results } = search.ranking;
  const keys = { g: (image) => search.mark(image, 1), b: (image) => search.mark(image, -1) };
  const card = (image, tabindex) => html`
    <${Tile} image=${image} tabindex=${tabindex} />
    <${Caption} search=${search} image=${image} reasons=${reasons.get(image.id)} grade=${search.grade(image)}
      tabindex=${tabindex} />
  `;
  return html`
    <${Cards} images=${results} card=${card} keys=${keys} label="Results" takesFocus />
    <${More} shown=${results.length} />
  `;
}

const Caption = memo(({ search, image, reasons, grade, tabindex }) => {
  const button = (icon, label, sign) => html`
    <${IconButton} class="round mark ${icon}" icon=${icon} label=${label} tabindex=${tabindex}
      aria-pressed=${grade === sign} onClick=${() => search.mark(image, sign)} />
  `;
  return html`
    <div class="caption"><${Why} reasons=${reasons} />${button("good", "Good", 1)}${button("bad", "Bad", -1)}</div>
  `;
});
