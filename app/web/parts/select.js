import { html } from "../lib/ui.js";
import { Icon } from "./icon.js";

/**
 * A menu in the shape of a button. `options` are `[value, text]`. If it has a text for `none`, it is a filter:
 * it may be left empty, is lit while it is not, and is hidden while there is nothing to choose.
 */
export function Select({ label, icon, none, options, value = "", change }) {
  const isListed = !value || options.some(([each]) => each === value);
  const all = [...(none ? [["", none]] : []), ...options, ...(isListed ? [] : [[value, value]])];
  if (all.length < 2) return null;
  return html`
    <label class="button select ${none && value ? "on" : ""}">
      ${icon && html`<${Icon} name=${icon} />`}
      <select aria-label=${label} value=${value} onChange=${({ target }) => change(target.value)}>
        ${all.map(([each, text]) => html`<option key=${each} value=${each}>${text}</option>`)}
      </select>
    </label>
  `;
}
