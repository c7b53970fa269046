import { number } from "../lib/format.js";
import { useAction } from "../lib/resource.js";
import { go, href, hrefWith } from "../lib/route.js";
import { useService } from "../lib/service.js";
import { html, useState } from "../lib/ui.js";
import { Button } from "./icon.js";
import { Select } from "./select.js";

const TAGS_LISTED = 500;

export const withCount = (value, count) => [value, `${value} (${number(count)})`];

export function TagFilter({ tag }) {
  const options = [...useService().tags].slice(0, TAGS_LISTED).map((each) => withCount(...each));
  return html`
    <${Select} label="Filter by tag" icon="tag" none="All tags" options=${options} value=${tag}
      change=${(chosen) => go(hrefWith({ tag: chosen }))} />
  `;
}

/** The tags in use, which every field for a tag offers. */
export function KnownTags() {
  const names = [...useService().tags.keys()].slice(0, TAGS_LISTED);
  return html`<datalist id="known-tags">${names.map((name) => html`<option value=${name} />`)}</datalist>`;
}

/** `apply(tag)` gives the tag to `count` images. */
export function TagForm({ count, label, apply }) {
  const { run, isBusy, error } = useAction();
  const [done, setDone] = useState(null);
  async function onSubmit(event) {
    event.preventDefault();
    const field = event.target.elements.tag;
    const tag = field.value.trim();
    if (!tag) return;
    setDone(null);
    field.value = ""; // This is done at once, since the next tag may be typed before the reply comes.
    if (await run(() => apply(tag))) setDone({ tag, count });
    else field.value ||= tag;
  }
  return html`
    <form class="tag-form" onSubmit=${onSubmit}>
      <input name="tag" list="known-tags" aria-label=${label} placeholder=${label} maxlength="256" autocomplete="off"
        required />
      <${Button} type="submit" icon="tag" aria-busy=${isBusy}>Tag<//>
      <output class=${error ? "trouble" : "quiet"}>
        ${error?.message}
        ${
          done &&
          html`<span>Tagged ${number(done.count)} “${done.tag}”</span>
            <a class="link" href=${href("tags", { name: done.tag })}>Find more</a>`
        }
      </output>
    </form>
  `;
}
