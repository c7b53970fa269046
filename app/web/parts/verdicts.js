import { html, memo } from "../lib/ui.js";
import { IconButton } from "./icon.js";

/** A tick and a cross, which call `give(image, 1)` and `give(image, -1)`. */
export const Verdicts = memo(({ image, grade, give, tabindex, yes = "Good", no = "Bad" }) => {
  const button = (icon, label, sign) => html`
    <${IconButton} class="round mark ${icon}" icon=${icon} label=${label} tabindex=${tabindex}
      aria-pressed=${grade === sign} onClick=${() => give(image, sign)} />
  `;
  return [button("good", yes, 1), button("bad", no, -1)];
});
