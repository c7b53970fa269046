// What is being looked for: a picture or a part of it, a mix of colours, or words.

import { get } from "../../lib/api.js";
import { formatShares, parseShares, percent, sum } from "../../lib/format.js";
import { askAbout } from "../../lib/pictures.js";
import { useBlobUrl, useResource, useSettled } from "../../lib/resource.js";
import { html } from "../../lib/ui.js";
import { Icon } from "../../parts/icon.js";
import { colorName, NEW_SHARE, Palette } from "../../parts/palette.js";
import { enlarge } from "../../parts/tile.js";
import { Region } from "./region.js";

export function Query({ query, picture, refine }) {
  if (query.text) return html`<blockquote class="query words">${query.text}</blockquote>`;
  if (query.color) return html`<${Mix} mix=${parseShares(query.color)} refine=${refine} />`;
  return html`<${Picture} ...${picture} region=${query.region} refine=${refine} />`;
}

/**
 * `{image, url, error}` for the picture that a query has, if any. The service draws one from outside, since a
 * browser may not know its format, or may not turn it upright as the search does.
 */
export function useQueryPicture({ id, picture }) {
  const stored = useSettled((signal) => id && get(`/images/${encodeURIComponent(id)}`, {}, signal), []);
  const outside = useResource((signal) => picture && askAbout("/preview", { picture }, signal), []);
  const url = useBlobUrl(outside.data) ?? stored.data?.thumbnail_url;
  return { image: stored.data, url, error: stored.error ?? outside.error };
}

function Picture({ image, url, error, region, refine }) {
  if (error) return html`<div class="query blank"><${Icon} name="picture" />No preview</div>`;
  if (!url) return html`<div class="query blank" />`;
  return html`
    <div class="query">
      <div class="mount">
        <${Region} region=${region} change=${(box) => refine({ region: box })}>
          <img src=${url} alt="The query: ${image?.name ?? "your picture"}" draggable=${false} />
        <//>
      </div>
      <div class="tools">
        <button type="button" class="link" title="Or drag a box on the picture"
          onClick=${() => refine({ region: region ? null : "0.25,0.25,0.5,0.5" })}>
          <${Icon} name="region" />${region ? "Use the whole picture" : "Search a region"}
        </button>
        ${
          image &&
          html`<button type="button" class="link" onClick=${() => enlarge(image)}>
            <${Icon} name="expand" />Inspect
          </button>`
        }
      </div>
    </div>
  `;
}

function Mix({ mix, refine }) {
  const colors = Object.keys(mix).sort();
  const total = sum(Object.values(mix));
  const change = (shares) => refine({ color: formatShares(Object.fromEntries(Object.entries(shares).sort())) });
  function toggle(hex) {
    const { [hex]: present, ...others } = mix;
    if (!present) change({ ...mix, [hex]: NEW_SHARE });
    else if (colors.length > 1) change(others);
  }
  const stripe = (hex) => html`<i key=${hex} style=${{ background: `#${hex}`, flexGrow: mix[hex] }} />`;
  const slider = (hex) => html`
    <label key=${hex} class="slider" style=${{ "--tint": `#${hex}` }}>
      <span class="name">${colorName(hex)}</span>
      <input type="range" min="1" max="10" aria-label="Share of ${colorName(hex)}" value=${mix[hex]}
        style=${{ "--filled": percent((mix[hex] - 1) / 9) }}
        onInput=${({ target }) => change({ ...mix, [hex]: target.valueAsNumber })} />
      <span class="value">${percent(mix[hex] / total)}</span>
    </label>
  `;
  return html`
    <div class="query colors">
      <div class="mix">${colors.map(stripe)}</div>
      <${Palette} picked=${colors} pick=${toggle} />
      ${colors.length > 1 && html`<div>${colors.map(slider)}</div>`}
    </div>
  `;
}
