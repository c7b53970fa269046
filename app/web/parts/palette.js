import { html } from "../lib/ui.js";

const COLORS = {
  d92b2b: "Red",
  f07f1d: "Orange",
  f5d033: "Yellow",
  "8fbf3f": "Lime",
  "3d7a35": "Green",
  "2aa5a0": "Teal",
  "86bdea": "Sky blue",
  "2853c4": "Blue",
  "7e45b8": "Purple",
  ee7fb0: "Pink",
  d8bc8f: "Sand",
  "7a4f2c": "Brown",
  f7f7f5: "White",
  "8a8d91": "Grey",
  "15161a": "Black",
};

/** A colour's share when it joins a mix, on a scale of 1 to 10. */
export const NEW_SHARE = 5;

export const colorName = (hex) => COLORS[hex] ?? `#${hex}`;

/** `pick` is given six hex digits. */
export function Palette({ pick, picked = [] }) {
  const swatch = (hex) => html`
    <button type="button" class="swatch" style=${{ background: `#${hex}` }} aria-label=${colorName(hex)}
      title=${colorName(hex)}
      aria-pressed=${picked.includes(hex)} onClick=${() => pick(hex)} />
  `;
  return html`
    <div class="palette" role="group" aria-label="Colours">
      ${[...new Set([...Object.keys(COLORS), ...picked])].map(swatch)}
      <input type="color" class="swatch" aria-label="Another colour" title="Another colour"
        onChange=${(event) => pick(event.target.value.slice(1))} />
    </div>
  `;
}
