// What the large view says beside the picture.

import { change, tagImages } from "../../lib/changes.js";
import { date, dateAndTime, dotted, fileSize } from "../../lib/format.js";
import { useAction } from "../../lib/resource.js";
import { amend, href } from "../../lib/route.js";
import { useService } from "../../lib/service.js";
import { html, useRef } from "../../lib/ui.js";
import { Icon, IconButton } from "../../parts/icon.js";
import { Trouble } from "../../parts/notice.js";
import { Legend } from "../../parts/overlay.js";
import { TagForm } from "../../parts/tags.js";

/** They rank nothing, so the service does not list them among its features. */
const KEYPOINTS = { name: "keypoints", label: "Keypoints" };

/** Such as "JPEG" for image/jpeg, and "NEF" for image/x-nikon-nef. */
const formatOf = ({ file }) => file.type.split(/[/.-]/).at(-1).toUpperCase();
export const measurements = (image) =>
  dotted([`${image.width} × ${image.height}`, formatOf(image), image.file.bytes && fileSize(image.file.bytes)]);

function factsOf({ file, key, metadata, created_at }) {
  const facts = [
    ["Caption", file.caption],
    ["Keywords", file.keywords?.join(", ")],
    ["Taken", file.taken_at && dateAndTime(file.taken_at.slice(0, 19))], // This is the camera's clock, in no time zone.
    ["Camera", file.camera],
    ["Lens", file.lens],
    ["Creator", file.creator],
    [file.missing ? "Missing from" : "File", file.path],
    ["Added", date(created_at)],
    ["Key", key],
  ];
  return [...facts.filter(([, value]) => value), ...Object.entries(metadata)];
}

export function About({ image, remove }) {
  const { readOnly } = useService();
  const fact = ([name, value]) =>
    html`<dt>${name}</dt><dd>${typeof value === "string" ? value : JSON.stringify(value)}</dd>`;
  return html`
    <section>
      <h2>${image.name}</h2>
      <p class="quiet">${measurements(image)}</p>
      <dl>${factsOf(image).map(fact)}</dl>
      <div class="actions">
        <a class="button primary" href=${href("search", { id: image.id })}><${Icon} name="search" />Find lookalikes</a>
        ${
          !readOnly &&
          !image.file.missing &&
          html`<a class="button" href=${image.file_url} download><${Icon} name="download" />Original</a>`
        }
        ${!readOnly && html`<${IconButton} icon="trash" label="Remove" onClick=${remove} />`}
      </div>
    </section>
  `;
}

export function Layers({ see = null, error }) {
  const { features } = useService();
  const layers = [{ name: null, label: "Photo" }, ...features.filter((each) => each.has_overlay), KEYPOINTS];
  const without = features.filter((each) => !each.has_overlay).map(({ label }) => label);
  const tab = ({ name, label }) => html`
    <button type="button" class="button ${name === see ? "on" : ""}" aria-pressed=${name === see}
      onClick=${() => amend({ see: name })}>${label}</button>
  `;
  return html`
    <section>
      <h3>See what it sees</h3>
      <div class="layers">${layers.map(tab)}</div>
      ${error ? html`<${Trouble} error=${error} />` : html`<${Legend} name=${see} />`}
      ${!see && without.length > 0 && html`<p class="quiet">These have no overlay: ${without.join(", ")}.</p>`}
    </section>
  `;
}

export function Tags({ image }) {
  const { readOnly } = useService();
  const { run, error } = useAction();
  const heading = useRef();
  function remove(tag) {
    heading.current.focus(); // The button is about to go.
    run(() => change("PATCH", `/images/${image.id}`, { content: { remove_tags: [tag] } }));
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
      <h3 ref=${heading} tabindex="-1">Tags</h3>
      ${image.tags.length > 0 && html`<ul class="chips">${image.tags.map(chip)}</ul>`}
      <${Trouble} error=${error} />
      ${!readOnly && html`<${TagForm} count=${1} label="Add a tag" apply=${(tag) => tagImages([image.id], tag)} />`}
    </section>
  `;
}
