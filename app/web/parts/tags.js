import { send } from "../lib/api.js";
import { number } from "../lib/format.js";
import { go, hrefWith } from "../lib/route.js";
import { useService } from "../lib/service.js";
import { html, useState } from "../lib/ui.js";
import { Icon } from "./icon.js";

const TAGS_LISTED = 500;

export function TagFilter({ tag = "" }) {
  const counts = new Map(Object.entries(useService().tags));
  const names = [...new Set([...[...counts.keys()].slice(0, TAGS_LISTED), tag])].filter(Boolean);
  const option = (name) => html`<option value=${name}>${name} (${number(counts.get(name) ?? 0)})</option>`;
  if (!names.length) return null;
  return html`
    <label class="button select ${tag ? "on" : ""}">
      <${Icon} name="tag" />
      <select aria-label="Filter by tag" value=${tag}
        onChange=${({ target }) => go(hrefWith({ tag: target.value, at: null }))}>
        <option value="">All tags</option>
        ${names.map(option)}
      </select>
    </label>
  `;
}

/** Adds one tag to all of `images` at once. */
export function TagForm({ images, label, tagged }) {
  const { refresh } = useService();
  const [outcome, setOutcome] = useState({});
  async function onSubmit(event) {
    event.preventDefault();
    const tag = event.target.elements.tag.value.trim();
    if (!tag) return;
    setOutcome({});
    try {
      await send(
        "PATCH",
        "/images",
        {},
        images.map(({ id }) => ({ id, add_tags: [tag] })),
      );
      event.target.reset();
      setOutcome({ text: `Tagged ${number(images.length)} “${tag}”` });
      tagged?.();
      refresh();
    } catch (error) {
      setOutcome({ text: error.message, failed: true });
    }
  }
  return html`
    <form class="tag-form" onSubmit=${onSubmit}>
      <input name="tag" aria-label=${label} placeholder=${label} maxlength="256" autocomplete="off" required />
      <button type="submit" class="button"><${Icon} name="tag" />Tag</button>
      <output class=${outcome.failed ? "trouble" : "quiet"}>${outcome.text}</output>
    </form>
  `;
}
