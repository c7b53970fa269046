// The large view, over any other. `view` in the address is the image, and `see` the feature drawn on it.

import { get, send } from "../lib/api.js";
import { plainKey } from "../lib/keys.js";
import { useResource } from "../lib/resource.js";
import { amend, href } from "../lib/route.js";
import { useService } from "../lib/service.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/ui.js";
import { Icon, IconButton } from "../parts/icon.js";
import { Failure } from "../parts/notice.js";
import { Legend, useOverlay } from "../parts/overlay.js";
import { TagForm } from "../parts/tags.js";
import { shrink } from "../parts/tile.js";

/** `images` are those to step through; `explain(image)` may add a section about one. */
export function Viewer({ params, ...rest }) {
  return params.view ? html`<${Dialog} id=${params.view} see=${params.see} ...${rest} />` : null;
}

function Dialog({ id, see, images, explain }) {
  const dialog = useRef();
  useLayoutEffect(() => {
    const { current } = dialog;
    current.showModal();
    return () => current.close(); // gives the focus back
  }, []);

  const fresh = useResource((signal) => get(`/images/${encodeURIComponent(id)}`, {}, signal), [id]);
  const index = images.findIndex((each) => String(each.id) === id);
  const image = String(fresh.data?.id) === id ? fresh.data : images[index];
  const [previous, next] = index < 0 ? [] : [images[index - 1], images[index + 1]];
  const show = (other) => other && amend({ view: other.id });
  const onKeyDown = (event) => show({ ArrowLeft: previous, ArrowRight: next }[plainKey(event)]);
  const overlay = useOverlay(id, see);

  return html`
    <dialog class="viewer" ref=${dialog} aria-label="Large view" onCancel=${shrink} onKeyDown=${onKeyDown}>
      <div class="stage">
        <${IconButton} class="round glass close" icon="close" label="Close" onClick=${shrink} />
        ${image && html`<${Picture} key=${image.id} image=${image} overlay=${overlay.url} />`}
        ${!image && fresh.error && html`<${Failure} error=${fresh.error} retry=${fresh.retry} />`}
        <${IconButton} class="round glass previous" icon="left" label="Previous" aria-disabled=${!previous}
          onClick=${() => show(previous)} />
        <${IconButton} class="round glass next" icon="right" label="Next" aria-disabled=${!next}
          onClick=${() => show(next)} />
      </div>
      ${
        image &&
        html`
          <div class="details">
            <${About} image=${image} />
            <${Layers} see=${see} error=${overlay.error} />
            ${index >= 0 && explain?.(images[index])}
            <${Tags} key=${image.id} image=${image} changed=${fresh.retry} />
          </div>`
      }
    </dialog>
  `;
}

/** The thumbnail at once, and over it the original, if the key may fetch it and the browser can show it. */
function Picture({ image, overlay }) {
  const { readOnly } = useService();
  const [original, setOriginal] = useState("pending");
  return html`
    <div class="picture">
      <img class=${original === "shown" ? "covered" : ""} src=${image.thumbnail_url} alt=${image.name} />
      ${
        !readOnly &&
        original !== "failed" &&
        html`<img class="original ${original}" src=${image.file_url} alt="" decoding="async"
          onLoad=${() => setOriginal("shown")} onError=${() => setOriginal("failed")} />`
      }
      ${overlay && html`<img class="overlay" src=${overlay} alt="What the feature saw" />`}
      ${
        original === "failed" &&
        html`<p
        class="glass">The original cannot be shown here, so this is its thumbnail.</p>`
      }
    </div>
  `;
}

function About({ image }) {
  const { readOnly } = useService();
  const added = new Date(image.created_at).toLocaleDateString("en-GB", { dateStyle: "medium" });
  const facts = [...(image.key ? [["key", image.key]] : []), ...Object.entries(image.metadata)];
  const fact = ([name, value]) =>
    html`<dt>${name}</dt><dd>${typeof value === "string" ? value : JSON.stringify(value)}</dd>`;
  return html`
    <section>
      <h2>${image.name}</h2>
      <p class="quiet">${image.width} × ${image.height} · added ${added}</p>
      ${facts.length > 0 && html`<dl>${facts.map(fact)}</dl>`}
      <div class="actions">
        <a class="button primary" href=${href("search", { id: image.id })}><${Icon} name="search" />Find lookalikes</a>
        ${!readOnly && html`<a class="button" href=${image.file_url} download><${Icon} name="download" />Original</a>`}
      </div>
    </section>
  `;
}

function Layers({ see = null, error }) {
  const layers = [{ name: null, label: "Photo" }, ...useService().features.filter((each) => each.has_overlay)];
  const tab = ({ name, label }) => html`
    <button type="button" class="button ${name === see ? "on" : ""}" aria-pressed=${name === see}
      onClick=${() => amend({ see: name })}>${label}</button>
  `;
  return html`
    <section>
      <h3>See what it sees</h3>
      <div class="layers">${layers.map(tab)}</div>
      ${error ? html`<p class="trouble" role="alert">${error.message}</p>` : html`<${Legend} name=${see} />`}
    </section>
  `;
}

function Tags({ image, changed }) {
  const { readOnly, refresh } = useService();
  const [error, setError] = useState();
  async function remove(tag) {
    await send("PATCH", `/images/${image.id}`, {}, { remove_tags: [tag] }).then(() => setError(null), setError);
    changed();
    refresh();
  }
  const chip = (tag) => html`
    <li key=${tag}>
      <a href=${href("library", { tag })}>${tag}</a>
      ${!readOnly && html`<${IconButton} icon="close" label="Remove ${tag}" onClick=${() => remove(tag)} />`}
    </li>
  `;
  if (readOnly && !image.tags.length) return null;
  return html`
    <section>
      <h3>Tags</h3>
      ${image.tags.length > 0 && html`<ul class="chips">${image.tags.map(chip)}</ul>`}
      ${error && html`<p class="trouble" role="alert">${error.message}</p>`}
      ${!readOnly && html`<${TagForm} images=${[image]} label="Add a tag" tagged=${changed} />`}
    </section>
  `;
}
