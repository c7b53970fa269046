import { formatShares, parseShares, percent, sum } from "../../lib/format.js";
import { useService } from "../../lib/service.js";
import { html, useLayoutEffect, useState } from "../../lib/ui.js";

/** Sets the starting weights. `weights` is the API's text, or null for the `start` that the service gave this query. */
export function Sliders({ weights, start, change }) {
  const { features } = useService();
  const defaults = Object.fromEntries(Object.entries(start).map(([name, weight]) => [name, Math.ceil(weight * 100)]));
  const [dragged, setDragged] = useState(null);
  useLayoutEffect(() => setDragged(null), [weights]);
  const shares = dragged ?? (weights ? parseShares(weights) : defaults);
  const total = sum(Object.values(shares));

  function slider({ name, label, hue }) {
    const share = shares[name] ?? 0;
    const moved = ({ target }) => ({ ...shares, [name]: target.valueAsNumber });
    function onChange(event) {
      if (sum(Object.values(moved(event)))) change(formatShares(moved(event)));
      else setDragged(null); // some feature must count
    }
    return html`
      <label key=${name} class="slider" style=${{ "--hue": hue }}>
        <span class="name">${label}</span>
        <input type="range" aria-label=${label} value=${share} style=${{ "--filled": `${share}%` }}
          onInput=${(event) => setDragged(moved(event))} onChange=${onChange} />
        <span class="value">${percent(total && share / total)}</span>
      </label>
    `;
  }

  return html`
    <div role="group" aria-label="Starting weights">${features.map(slider)}</div>
    <p class="quiet note">
      Starting weights. Your marks are kept.
      ${weights && html`<button type="button" class="link" onClick=${() => change(null)}>Reset</button>`}
    </p>
  `;
}
