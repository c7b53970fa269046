// The pictures that are proved to show the same thing as the query.

import { dotted, percent } from "../../lib/format.js";
import { askAbout } from "../../lib/pictures.js";
import { useSettled } from "../../lib/resource.js";
import { currentRoute, hrefWith } from "../../lib/route.js";
import { html, memo, useState } from "../../lib/ui.js";
import { Cards } from "../../parts/cards.js";
import { enlarge, Thumbnail } from "../../parts/tile.js";

const AT_FIRST = 6;
const MOST = 200;
const NONE = [];

/** `{matches, error, more}`. Only a picture has any. */
export function useMatches({ id, picture, region }, tag) {
  const [k, setK] = useState(currentRoute().params.match ? MOST : AT_FIRST); // A link may name any of them.
  const load = (signal) => (id || picture) && askAbout("/matches", { id, picture, region, tag, k: k + 1 }, signal);
  const { data, error } = useSettled(load, [region, tag, k]);
  const found = data?.results ?? NONE;
  return {
    matches: found.length > k ? found.slice(0, k) : found,
    error,
    more: found.length > k && k < MOST && (() => setK(MOST)),
  };
}

export const Matches = memo(({ matches, error, more }) => {
  if (error?.type === "unavailable") return html`<p class="inline quiet">${error.message}</p>`;
  if (!matches.length) return null;
  return html`
    <section class="matches">
      <div class="subheading">
        <h2>Same picture</h2>
        <p class="quiet">The shared part is outlined</p>
        ${more && html`<button type="button" class="link" onClick=${more}>Show all</button>`}
      </div>
      <${Cards} kind="matched" label="Matches" images=${matches} card=${card} keys=${{ v: compare }} />
      <div class="subheading"><h2>Similar pictures</h2></div>
    </section>
  `;
});

const compare = (match) => enlarge(match, { match: true });

const describeMatch = ({ share, query_share, mirrored }) =>
  dotted([
    share < query_share ? `${percent(share)} of this one` : `${percent(query_share)} of yours`,
    mirrored && "mirrored",
  ]);

function card(match, tabindex) {
  function onClick(event) {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    compare(match);
  }
  return html`
    <div class="tile whole">
      <a href=${hrefWith({ view: match.id, match: true })} tabindex=${tabindex} title=${match.name} onClick=${onClick}>
        <${Thumbnail} key=${match.thumbnail_url} image=${match} /><${Outline} match=${match} />
      </a>
    </div>
    <p class="caption quiet"><span class="name">${describeMatch(match)}</span></p>
  `;
}

/** The shared part, over a picture that is fitted whole into the same box. */
export function Outline({ match: { width, height, outline } }) {
  const points = outline.map(([x, y]) => `${x * width},${y * height}`).join(" ");
  return html`
    <svg class="outline" viewBox="0 0 ${width} ${height}" aria-hidden="true">
      <path d="M0 0H${width}V${height}H0zM${points}z" /><polygon points=${points} />
    </svg>
  `;
}
