// The second level: the weights of one feature's components, as columns above and below ×1.

import { counted } from "../../lib/format.js";
import { html, useState } from "../../lib/ui.js";

const NAMED = 3;
const MOST_COLUMNS = 128;

export function Components({ labels, weights }) {
  const [pointed, setPointed] = useState(null);
  const all = labels.map((label, index) => ({ label, weight: weights?.[index] ?? 1 }));
  const even = all.every(({ weight }) => Math.abs(weight - 1) < 0.005);
  const shown = thinned(all);
  const reach = Math.max(0.15, ...all.map(({ weight }) => Math.log2(weight))); // the heaviest fills the chart

  function column(component, index) {
    const height = Math.max(-1, Math.log2(component.weight) / reach);
    const style = { height: `${Math.abs(height) * 50}%` };
    return html`
      <span onPointerEnter=${() => setPointed(index)}><i class=${height < 0 ? "down" : ""} style=${style} /></span>
    `;
  }
  const named = ({ label, weight }) => html`<li><span class="name">${label}</span>×${weight.toFixed(2)}</li>`;
  const summary = `${counted(all.length, "component")}${even ? ", all even so far" : "; the heaviest:"}`;

  return html`
    <div class="components">
      <div class="chart" onPointerLeave=${() => setPointed(null)}>${shown.map(column)}</div>
      <ul aria-label="Component weights">
        ${pointed === null ? html`<li class="quiet">${summary}</li>` : named(shown[pointed])}
        ${
          !even &&
          all
            .toSorted((a, b) => b.weight - a.weight)
            .slice(0, NAMED)
            .map(named)
        }
      </ul>
    </div>
  `;
}

/** Where columns would be thinner than two pixels, each stands for a run of neighbours: the one that moved most. */
function thinned(components) {
  const run = Math.ceil(components.length / MOST_COLUMNS);
  const movement = ({ weight }) => Math.abs(Math.log(weight));
  return Array.from({ length: Math.ceil(components.length / run) }, (_, index) =>
    components.slice(index * run, (index + 1) * run).reduce((a, b) => (movement(b) > movement(a) ? b : a)),
  );
}
