import { stillToFind } from "../../lib/format.js";
import { plainKey } from "../../lib/keys.js";
import { href } from "../../lib/route.js";
import { useService } from "../../lib/service.js";
import { html, useLayoutEffect, useMemo, useRef, useWindowEvent } from "../../lib/ui.js";
import { Cards, deepen, More, useDepth } from "../../parts/cards.js";
import { Failure, Loading, Notice, Trouble } from "../../parts/notice.js";
import { TagFilter } from "../../parts/tags.js";
import { Tile } from "../../parts/tile.js";
import { Verdicts } from "../../parts/verdicts.js";
import { Viewer } from "../viewer/viewer.js";
import { Compare, Overlap } from "./compare.js";
import { Matches, useMatches } from "./matches.js";
import { Query, useQueryPicture } from "./query.js";
import { useSearch } from "./state.js";
import { Tray } from "./tray.js";
import { Weights } from "./weights.js";
import { Reasons, reasonsFor, Why } from "./why.js";

export function Search({ params }) {
  const subject = JSON.stringify([params.id, params.picture, params.text]);
  return html`<${Workspace} key=${subject} subject=${subject} params=${params} />`;
}

function Workspace({ subject, params }) {
  const { features, readOnly } = useService();
  const { id, picture, color, text, region, weights, tag } = params;
  const query = { id, picture, color, text, region, weights };
  const k = useDepth(params, subject);
  const search = useSearch(subject, { query, page: { tag, k } }, params.session);
  const queryPicture = useQueryPicture(query);
  const matched = useMatches(query, tag);
  const { ranking, error } = search;
  const reasons = useMemo(() => ranking && reasonsFor(ranking, features), [ranking, features]);
  const results = ranking?.results.filter((image) => search.stateOf(image) !== "aside") ?? [];
  const more = ranking && deepen(ranking.results.length, k);
  const workspace = useTopOnChange([color, region, weights, tag]);
  useWindowEvent("keydown", (event) => plainKey(event) === "u" && !params.view && search.undo());

  function content() {
    if (error && !search.isCurrent) {
      return html`<${Failure} error=${error} retry=${search.update}><a class="button" href=${href("library")}>Library</a><//>`;
    }
    if (!ranking) return html`<${Loading} />`;
    if (results.length)
      return html`<${Results} search=${search} results=${results} reasons=${reasons} /><${More} more=${more} />`;
    return html`<${Notice} icon="search" title="No more results"><p>Every other image is marked or filtered out.</p><//>`;
  }

  const queryUrl = (!readOnly && queryPicture.image?.preview_url) || queryPicture.url;
  const viewed = params.match
    ? {
        images: matched.matches,
        more: matched.more,
        cover: (match) => queryUrl && html`<${Compare} match=${match} queryUrl=${queryUrl} />`,
        explain: (match) => html`<${Overlap} match=${match} />`,
      }
    : { images: results, more, explain: (image) => html`<${Reasons} reasons=${reasons.get(image.id)} />` };

  return html`
    <div class="search" ref=${workspace}>
      <section class="panel" aria-label="The query and its weights">
        <${Query} query=${query} picture=${queryPicture} refine=${(changes) => search.refine(changes)} />
        ${ranking && html`<${Weights} search=${search} query=${query} />`}
      </section>
      <div class="results">
        <div class="bar">
          <h1>Lookalikes</h1>
          <${Outlook} remaining=${ranking?.remaining} />
          <p class="keys quiet"><kbd>G</kbd> good <kbd>B</kbd> bad <kbd>V</kbd> view <kbd>U</kbd> undo</p>
          <${TagFilter} tag=${tag} />
        </div>
        <${Trouble} error=${search.isCurrent && error} retry=${search.update} />
        ${search.remark && html`<p class="inline quiet" role="status">${search.remark}</p>`}
        <div class="scroller"><${Matches} ...${matched} />${content()}</div>
        <${Tray} search=${search} />
      </div>
    </div>
    <${Viewer} params=${params} ...${viewed} />
  `;
}

function Outlook({ remaining }) {
  if (typeof remaining === "number") return html`<p class="quiet estimate">${stillToFind(remaining)}</p>`;
  return html`<p class="quiet">Mark a few good or bad, and it learns what you mean</p>`;
}

/** The ref of the workspace, whose results start at the top again when the query changes. */
function useTopOnChange(inputs) {
  const workspace = useRef();
  useLayoutEffect(() => {
    const { current } = workspace;
    current.querySelector(".scroller").scrollTop = 0;
    // A phone scrolls the query along with the results. A control that is in use there must not jump away.
    if (current.scrollTop > current.querySelector(".panel").offsetHeight) current.scrollTop = 0;
  }, inputs);
  return workspace;
}

function Results({ search, results, reasons }) {
  const mark = useMemo(() => search.mark.bind(search), [search]);
  const keys = { g: (image) => mark(image, 1), b: (image) => mark(image, -1) };
  const card = (image, tabindex) => html`
    <${Tile} image=${image} tabindex=${tabindex} />
    <div class="caption">
      <${Why} reasons=${reasons.get(image.id)} />
      <${Verdicts} image=${image} grade=${search.grade(image)} give=${mark} tabindex=${tabindex} />
    </div>
  `;
  return html`<${Cards} images=${results} card=${card} keys=${keys} label="Results" takesFocus />`;
}
