// Every tag, or the screen of one.

import { get } from "../../lib/api.js";
import { counted, number } from "../../lib/format.js";
import { useSettled } from "../../lib/resource.js";
import { href } from "../../lib/route.js";
import { useService } from "../../lib/service.js";
import { html, useState } from "../../lib/ui.js";
import { More } from "../../parts/cards.js";
import { Icon } from "../../parts/icon.js";
import { Notice } from "../../parts/notice.js";
import { Thumbnail } from "../../parts/tile.js";
import { Tag } from "./tag.js";

const PAGE = 36;

export function Tags({ params }) {
  return params.name ? html`<${Tag} key=${params.name} name=${params.name} params=${params} />` : html`<${EveryTag} />`;
}

function EveryTag() {
  const { tags, readOnly } = useService();
  const [text, setText] = useState("");
  const [shown, setShown] = useState(PAGE);
  if (!tags.size) {
    return html`
      <${Notice} icon="tag" title="No tags yet">
        ${!readOnly && html`<p>Select a few pictures in the library and tag them, or save a search as a tag. The tag then suggests others like them.</p>`}
        <a class="button" href=${href("library")}>Go to the library</a>
      <//>
    `;
  }
  const found = [...tags].filter(([name]) => name.toLowerCase().includes(text.trim().toLowerCase()));
  return html`
    <div class="bar">
      <h1>Tags</h1>
      <p class="quiet">${counted(tags.size, "tag")}<span class="wide"> · Each learns from its pictures, and suggests more</span></p>
      <label class="finder">
        <${Icon} name="filter" />
        <input type="search" aria-label="Find a tag" placeholder="Find a tag" onInput=${({ target }) => setText(target.value)} />
      </label>
    </div>
    <div class="scroller">
      <ul class="cards" aria-label="Tags">
        ${found.slice(0, shown).map(([name, count]) => html`<${Cover} key=${name} name=${name} count=${count} />`)}
      </ul>
      <${More} more=${found.length > shown && (() => setShown(shown + PAGE))} />
    </div>
  `;
}

function Cover({ name, count }) {
  const { data } = useSettled((signal) => get("/images", { tag: name, limit: 1 }, signal), []);
  const image = data?.images[0];
  return html`
    <li>
      <a class="cover" href=${href("tags", { name })}>
        <div class="tile">${image && html`<${Thumbnail} key=${image.thumbnail_url} image=${image} alt="" />`}</div>
        <p class="caption"><b class="name">${name}</b> <span class="quiet">${number(count)}</span></p>
      </a>
    </li>
  `;
}
