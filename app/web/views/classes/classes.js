// What a classifier has put in each class: the built-in `buildings`, or one made from tags.

import { get } from "../../lib/api.js";
import { capitalised, percent } from "../../lib/format.js";
import { useAction, useLive, useSettled } from "../../lib/resource.js";
import { go, href } from "../../lib/route.js";
import { useService } from "../../lib/service.js";
import { html, useState } from "../../lib/ui.js";
import { Cards, deepen, More, useDepth } from "../../parts/cards.js";
import { Button, IconButton } from "../../parts/icon.js";
import { Loaded, Notice, Trouble } from "../../parts/notice.js";
import { Select } from "../../parts/select.js";
import { Tile } from "../../parts/tile.js";
import { Viewer } from "../viewer/viewer.js";
import { Delete, Edit, pathOf, teach } from "./editing.js";

export function Classes({ params }) {
  const { readOnly } = useService();
  const { name = "buildings" } = params;
  const listing = useLive((signal) => get("/classifiers", {}, signal), [name]);
  const names = listing.data?.classifiers.map((each) => each.name) ?? [];
  const classifier = listing.data?.classifiers.find((each) => each.name === name);
  const labels = classifier?.labels ?? [];
  const label = labels.includes(params.label) ? params.label : labels[0];
  const isEditable = !readOnly && classifier?.built_in === false;
  const [question, setQuestion] = useState(null);
  const ask = (Question, subject) => () =>
    setQuestion(html`<${Question} classifier=${subject} names=${names} close=${() => setQuestion(null)} />`);

  function content() {
    if (labels.length > 1) {
      return html`<${Members} key=${JSON.stringify([name, label])} classifier=${classifier} label=${label} params=${params} isEditable=${isEditable} />`;
    }
    if (classifier) {
      return html`
        <${Notice} icon="alert" title="It has too few examples">
          <p>Fewer than two of its classes still have any in the library.</p>
          ${isEditable && html`<${Button} kind="primary" onClick=${ask(Edit, classifier)}>Mend it<//>`}
        <//>
      `;
    }
    return listing.isCurrent && html`<${Notice} icon="alert" title="That classifier has been deleted" />`;
  }

  const tab = (each) =>
    html`<a href=${href("classes", { name, label: each })} aria-current=${each === label}>${capitalised(each)}</a>`;
  return html`
    <div class="bar">
      <h1 class="name">${capitalised(name)}</h1>
      <p class="quiet">The surest first</p>
      ${
        isEditable &&
        html`<${IconButton} icon="edit" label="Mend the classifier" onClick=${ask(Edit, classifier)} />
          <${IconButton} icon="trash" label="Delete the classifier" onClick=${ask(Delete, classifier)} />`
      }
      <${Select} label="Classifier" options=${names.map((each) => [each, each])} value=${name}
        change=${(chosen) => go(href("classes", { name: chosen }))} />
      ${!readOnly && html`<${Button} icon="add" compact onClick=${ask(Edit)}>New classifier<//>`}
      ${labels.length > 1 && html`<nav class="tabs" aria-label="Classes">${labels.map(tab)}</nav>`}
    </div>
    <${Loaded} resource=${listing}>${content}<//>
    ${question}
  `;
}

function Members({ classifier, label, params, isEditable }) {
  const k = useDepth(params, label);
  const ranking = useSettled(
    (signal) => get(`${pathOf(classifier.name)}/images`, { label, k, labelled: true }, signal),
    [k],
  );
  const { run, error } = useAction();
  const images = ranking.data?.results ?? [];
  const more = deepen(images.length, k);
  const exampleOf = ({ id }) => classifier.labels.find((each) => classifier.examples[each].includes(id));

  // A score is the logarithm of a probability, except by the method "nearest", where it is minus a distance.
  const confidence = ({ score }) =>
    classifier.method === "nearest"
      ? `${(-score).toFixed(2)} from an example`
      : `${percent(Math.min(0.99, Math.exp(score)))} sure`;
  const card = (image, tabindex) => html`
    <${Tile} image=${image} tabindex=${tabindex} />
    <div class="caption">
      <p class="why">${confidence(image)}</p>
      ${
        isEditable &&
        html`<select class="link" tabindex=${tabindex} aria-label="Make ${image.name} an example of" value=${exampleOf(image) ?? ""}
          onChange=${({ target }) => run(() => teach(classifier, image, target.value))}>
          <option value="">${exampleOf(image) ? "No example" : "Correct…"}</option>
          ${classifier.labels.map((each) => html`<option value=${each}>Is ${each}</option>`)}
        </select>`
      }
    </div>
  `;
  function content() {
    if (!images.length) {
      return html`<${Notice} icon="search" title="Nothing is labelled “${label}”"><p>No picture in the library fits this class best.</p><//>`;
    }
    return html`<div class="scroller"><${Cards} images=${images} card=${card} label="Best matches" /><${More} more=${more} /></div>`;
  }
  return html`
    <${Trouble} error=${error} />
    <${Loaded} resource=${ranking}>${content}<//>
    <${Viewer} params=${params} images=${images} more=${more} />
  `;
}
