// The two levels of weights: a bar for each feature, which opens to show its components.

import { percent } from "../../lib/format.js";
import { useService } from "../../lib/service.js";
import { html, useState } from "../../lib/ui.js";
import { Icon } from "../../parts/icon.js";
import { Components } from "./components.js";
import { Sliders } from "./sliders.js";

export function Weights({ search, query }) {
  const features = useService().features;
  const [adjusting, setAdjusting] = useState(false);
  const [unfolded, setUnfolded] = useState(false); // only narrow screens fold the bars away
  const { learned, ranking, round } = search;
  const now = learned?.weights ?? ranking.weights;
  const segment = ({ name, hue }) =>
    html`<i key=${name} style=${{ "--hue": hue, flexGrow: (now[name] ?? 0) * 100 }} />`;

  return html`
    <section class="weights ${unfolded || adjusting ? "unfolded" : ""}">
      <div class="heading">
        <h2>What matters</h2>
        <span class="badge" role="status">${round ? `Round ${round}` : "Start"}</span>
        ${
          (query.id || query.picture) &&
          html`<button type="button" class="link" aria-pressed=${adjusting} onClick=${() => setAdjusting(!adjusting)}>
            <${Icon} name="sliders" />Adjust
          </button>`
        }
        <button type="button" class="round fold" aria-label="Show the weights" aria-expanded=${unfolded}
          onClick=${() => setUnfolded(!unfolded)}>
          <${Icon} name="right" />
        </button>
      </div>
      <div class="spectrum">${features.map(segment)}</div>
      <div class="foldable">
        ${
          adjusting
            ? html`<${Sliders} weights=${query.weights} start=${learned?.history[0].weights ?? ranking.weights}
              change=${(weights) => search.refine({ weights })} />`
            : html`<${Bars} features=${features} now=${now} before=${learned?.history.at(-2)?.weights}
              components=${learned?.component_weights} />`
        }
      </div>
    </section>
  `;
}

/** By the square root, as a weight acts on the distance, so that light features can be seen to move too. */
const length = (weight) => `${100 * Math.sqrt(weight)}%`;

function Bars({ features, now, before, components }) {
  const [chosen, setChosen] = useState();
  const [heaviest] = Object.keys(now).sort((a, b) => now[b] - now[a]);
  const opened = chosen === undefined ? before && heaviest : chosen;
  const counts = ({ name }) => now[name] > 0 || before?.[name] > 0;
  const unused = features.filter((feature) => !counts(feature)).map(({ label }) => label);

  function row(feature) {
    const { name, label, hue } = feature;
    const weight = now[name] ?? 0;
    const was = before ? (before[name] ?? 0) : weight;
    const moved = Math.round(weight * 100) - Math.round(was * 100);
    const open = name === opened;
    return html`
      <li key=${name} style=${{ "--hue": hue }}>
        <button type="button" class="weight" aria-expanded=${open} onClick=${() => setChosen(open ? null : name)}>
          <${Icon} name="right" />
          <span class="name" title=${label}>${label}</span>
          <span class="track">
            <i style=${{ width: length(weight) }} />
            ${moved !== 0 && html`<b style=${{ left: length(was) }} />`}
          </span>
          <span class="value">${percent(weight)}</span>
          <span
            class="moved ${moved > 0 ? "up" : ""}">${moved !== 0 && `${moved > 0 ? "+" : "−"}${Math.abs(moved)}`}</span>
        </button>
        ${open && html`<${Components} labels=${feature.components} weights=${components?.[name]} />`}
      </li>
    `;
  }

  return html`
    <ul aria-label="Feature weights">${features.filter(counts).map(row)}</ul>
    ${unused.length > 0 && html`<p class="quiet note">No weight in this search: ${unused.join(", ")}.</p>`}
    <p class="quiet note">
      ${before ? "A tick shows the weight one round ago." : "These move as you mark results. Open one to see inside."}
    </p>
  `;
}
