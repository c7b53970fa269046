// One tag: the pictures that it suggests, and those of its own that it doubts.

import { request } from "../../lib/api.js";
import { change } from "../../lib/changes.js";
import { number, percent, stillToFind } from "../../lib/format.js";
import { plainKey } from "../../lib/keys.js";
import { nullIfGone } from "../../lib/problems.js";
import { useSettled } from "../../lib/resource.js";
import { go, href } from "../../lib/route.js";
import { useService } from "../../lib/service.js";
import { html, useState, useWindowEvent } from "../../lib/ui.js";
import { Cards, deepen, More, useDepth } from "../../parts/cards.js";
import { Confirm } from "../../parts/confirm.js";
import { Button, IconButton } from "../../parts/icon.js";
import { Loaded, Notice, Trouble } from "../../parts/notice.js";
import { Tile } from "../../parts/tile.js";
import { Verdicts } from "../../parts/verdicts.js";
import { Viewer } from "../viewer/viewer.js";
import { useVerdicts } from "./verdicts.js";

const LISTS = {
  suggestions: { title: "Suggestions", yes: "Accept", no: "Refuse", none: "Nothing more to suggest" },
  doubts: { title: "Doubts", yes: "It fits", no: "Remove the tag", none: "No doubts" },
};

export function Tag({ name, params }) {
  const { tags, readOnly } = useService();
  const list = params.show === "doubts" ? "doubts" : "suggestions";
  const { title, yes, no, none } = LISTS[list];
  const k = useDepth(params, list);
  const ranking = useSettled(
    async (signal) => ({
      list,
      ...(await request("GET", `/tags/${list}`, { params: { name, k }, signal, seconds: 60 })),
    }),
    [list, k],
  );
  const data = ranking.data?.list === list ? ranking.data : undefined;
  const verdicts = useVerdicts(name);
  const [Question, setQuestion] = useState(null);
  useWindowEvent("keydown", (event) => plainKey(event) === "u" && !params.view && verdicts.undo());

  const images = data?.results.filter((image) => list === "suggestions" || !verdicts.fits(image)) ?? [];
  const more = data && deepen(data.results.length, k);
  const card = (image, tabindex) => html`
    <${Tile} image=${image} tabindex=${tabindex} />
    <div class="caption">
      <p class="why">${percent(image.probability)} likely</p>
      ${
        !readOnly &&
        html`<${Verdicts} image=${image} grade=${verdicts.grade(image)} give=${verdicts.give} yes=${yes} no=${no}
          tabindex=${tabindex} />`
      }
    </div>
  `;
  function content() {
    if (!images.length) return html`<${Notice} icon="good" title=${none} />`;
    const keys = readOnly ? {} : { g: (image) => verdicts.give(image, 1), b: (image) => verdicts.give(image, -1) };
    return html`
      <div class="scroller" key=${list}>
        <${Cards} images=${images} card=${card} keys=${keys} label=${title} /><${More} more=${more} />
      </div>
    `;
  }

  const tab = ([show, each]) =>
    html`<a href=${href("tags", { name, show })} aria-current=${show === list}>${each.title}</a>`;
  return html`
    <div class="bar">
      <h1 class="name">${name}</h1>
      <p class="quiet" role="status">${list === "doubts" ? "Tagged pictures, the least fitting first" : outlook(data?.remaining)}</p>
      ${!readOnly && html`<p class="keys quiet"><kbd>G</kbd> yes <kbd>B</kbd> no <kbd>U</kbd> undo</p>`}
      ${verdicts.canUndo && html`<${Button} icon="undo" compact onClick=${verdicts.undo}>Undo<//>`}
      ${
        !readOnly &&
        html`<${IconButton} icon="edit" label="Rename the tag" onClick=${() => setQuestion(() => Rename)} />
          <${IconButton} icon="trash" label="Delete the tag" onClick=${() => setQuestion(() => Delete)} />`
      }
      <nav class="tabs" aria-label="This tag">
        ${Object.entries(LISTS).map(tab)}
        <a href=${href("library", { tag: name })}>Tagged (${number(tags.get(name) ?? 0)})</a>
      </nav>
    </div>
    <${Trouble} error=${verdicts.error} retry=${verdicts.resend} />
    <${Loaded} resource=${{ ...ranking, data }}>${content}<//>
    <${Viewer} params=${params} images=${images} more=${more} />
    ${Question && html`<${Question} name=${name} close=${() => setQuestion(null)} />`}
  `;
}

function outlook(remaining) {
  if (typeof remaining !== "number") return "Accept or refuse a few, and it estimates how many remain";
  return stillToFind(remaining);
}

function Rename({ name, close }) {
  const { tags } = useService();
  const [typed, setTyped] = useState(name);
  const merges = typed.trim() !== name && tags.has(typed.trim());
  async function act() {
    const renamed = await change("PATCH", "/tags", { params: { name }, content: { name: typed.trim() } });
    go(href("tags", { name: renamed.name }));
  }
  return html`
    <${Confirm} title="Rename the tag" action=${merges ? "Merge the tags" : "Rename"} act=${act} close=${close}>
      <input aria-label="New name" value=${typed} maxlength="256" pattern=".*\\S.*" required
        onInput=${({ target }) => setTyped(target.value)} />
      ${merges && html`<p>That tag exists, so the two become one. This cannot be undone.</p>`}
    <//>
  `;
}

function Delete({ name, close }) {
  async function act() {
    await change("DELETE", "/tags", { params: { name } }).catch(nullIfGone);
    go(href("tags"));
  }
  return html`
    <${Confirm} title="Delete the tag?" action="Delete" isGrave act=${act} close=${close}>
      <p><b>${name}</b> is taken off every picture, and forgets what it has learned. The pictures stay.</p>
    <//>
  `;
}
