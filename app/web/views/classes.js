// The best matches for each class of a classifier: the built-in `buildings`, or one made through the API.

import { get } from "../lib/api.js";
import { capitalised } from "../lib/format.js";
import { useResource } from "../lib/resource.js";
import { go, href } from "../lib/route.js";
import { html } from "../lib/ui.js";
import { Cards, More, PAGE } from "../parts/cards.js";
import { Failure, Loading, Notice } from "../parts/notice.js";
import { Tile } from "../parts/tile.js";
import { Viewer } from "./viewer.js";

export function Classes({ params }) {
  const { name = "buildings" } = params;
  const k = Number(params.k) || PAGE;
  const { data, error, retry } = useResource(
    async (signal) => {
      const path = `/classifiers/${encodeURIComponent(name)}`;
      const [{ classifiers }, { labels }] = await Promise.all([get("/classifiers", {}, signal), get(path, {}, signal)]);
      const label = params.label ?? labels[0];
      const { results } = await get(`${path}/images`, { label, k }, signal);
      return { classifiers, labels, label, results };
    },
    [name, params.label, k],
  );

  function content() {
    if (error) return html`<${Failure} error=${error} retry=${retry} />`;
    if (!data) return html`<${Loading} />`;
    if (!data.results.length) {
      return html`<${Notice} icon="building" title="Nothing to sort yet"><p>Add pictures to the library first.</p><//>`;
    }
    const card = (image, tabindex) => html`<${Tile} image=${image} tabindex=${tabindex} />`;
    return html`
      <div class="scroller" key=${data.label}>
        <${Cards} images=${data.results} card=${card} label="Best matches" />
        <${More} shown=${data.results.length} />
      </div>
    `;
  }

  const tab = (label) => html`
    <a href=${href("classes", { name, label })} aria-current=${label === data.label}>${capitalised(label)}</a>
  `;
  return html`
    <div class="bar">
      <h1>${capitalised(name)}</h1>
      <p class="quiet">Best matches first</p>
      ${data?.classifiers.length > 1 && html`<${Choice} name=${name} classifiers=${data.classifiers} />`}
      ${data && html`<nav class="tabs" aria-label="Classes">${data.labels.map(tab)}</nav>`}
    </div>
    ${content()}
    <${Viewer} params=${params} images=${data?.results ?? []} />
  `;
}

function Choice({ name, classifiers }) {
  return html`
    <label class="button select">
      <select aria-label="Classifier" value=${name}
        onChange=${({ target }) => go(href("classes", { name: target.value }))}>
        ${classifiers.map((each) => html`<option value=${each.name}>${each.name}</option>`)}
      </select>
    </label>
  `;
}
