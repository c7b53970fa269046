// Making a classifier from tags, mending it, and deleting it.

import { listImages } from "../../lib/api.js";
import { change } from "../../lib/changes.js";
import { counted, number } from "../../lib/format.js";
import { nullIfGone } from "../../lib/problems.js";
import { go, href } from "../../lib/route.js";
import { useService } from "../../lib/service.js";
import { html } from "../../lib/ui.js";
import { Confirm } from "../../parts/confirm.js";

const MOST_EXAMPLES = 5000;
const TAGS_LISTED = 500;

export const pathOf = (name) => `/classifiers/${encodeURIComponent(name)}`;

/** `classes` are `[label, ids]`. One that has no example is left out. */
function put({ name, method, features, space }, classes) {
  const filled = classes.filter(([, ids]) => ids.length);
  if (filled.length < 2) throw new Error("A classifier needs two classes or more, each with a picture of its own.");
  return change("PUT", pathOf(name), { content: { examples: Object.fromEntries(filled), method, features, space } });
}

/** Makes the image an example of `label`, or of no class if that is empty. */
export function teach(classifier, image, label) {
  const others = (ids) => ids.filter((id) => id !== image.id);
  const classes = Object.entries(classifier.examples).map(([each, ids]) => [
    each,
    each === label ? [...others(ids), image.id] : others(ids),
  ]);
  return put(classifier, classes);
}

/** Each label's examples so far, and then the pictures that have it as a tag and have none of the other labels. */
async function examplesFor(labels, known) {
  const room = Math.floor(MOST_EXAMPLES / labels.length);
  const taken = new Set(labels.flatMap((label) => known.get(label) ?? []));
  const isFree = ({ id, tags }) => !taken.has(id) && tags.filter((tag) => labels.includes(tag)).length === 1;
  const classes = [];
  for (const label of labels) {
    const own = known.get(label) ?? [];
    const tagged = (await listImages({ tag: label }, 0, room)).filter(isFree).slice(0, Math.max(0, room - own.length));
    classes.push([label, [...own, ...tagged.map(({ id }) => id)]]);
  }
  return classes;
}

/** Without a `classifier`, it makes a new one whose name is none of the `names`. */
export function Edit({ classifier, names, close }) {
  const { tags } = useService();
  const known = new Map(Object.entries(classifier?.examples ?? {}));
  const offered = [...new Set([...known.keys(), ...[...tags.keys()].slice(0, TAGS_LISTED)])];

  async function act(fields) {
    const name = classifier?.name ?? fields.get("name").trim();
    if (!classifier && names.includes(name)) throw new Error("A classifier has that name already. Choose another.");
    if (/\/|^\.{0,2}$/.test(name)) throw new Error("Choose a name with a letter in it, and with no slash.");
    await put({ ...classifier, name }, await examplesFor(fields.getAll("label"), known));
    go(href("classes", { name }));
  }
  const choice = (label) => html`
    <label key=${label} class="choice">
      <input type="checkbox" name="label" value=${label} defaultChecked=${known.has(label)} />
      <span class="name">${label}</span>
      <span class="quiet">${known.has(label) ? counted(known.get(label).length, "example") : number(tags.get(label))}</span>
    </label>
  `;
  return html`
    <${Confirm} title=${classifier ? "Mend the classifier" : "New classifier"} action="Save" act=${act} close=${close}>
      ${!classifier && html`<input name="name" aria-label="Name" placeholder="Name" maxlength="200" autocomplete="off" required />`}
      <p>
        ${offered.length < 2 ? "Tag a few pictures with each of two tags first." : "Choose two tags or more."} Each becomes a class, with its pictures as the examples.
        ${classifier && " A class keeps the examples that it has, and gains those tagged since."}
      </p>
      <div class="choices" role="group" aria-label="Classes">${offered.map(choice)}</div>
    <//>
  `;
}

export function Delete({ classifier: { name }, close }) {
  async function act() {
    await change("DELETE", pathOf(name)).catch(nullIfGone);
    go(href("classes"));
  }
  return html`
    <${Confirm} title="Delete the classifier?" action="Delete" isGrave act=${act} close=${close}>
      <p><b>${name}</b> is deleted. The pictures and their tags stay.</p>
    <//>
  `;
}
