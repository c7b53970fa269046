// Why a result matched: its distance in each feature, against that of the other results.

import { percent, sum } from "../../lib/format.js";
import { html, memo } from "../../lib/ui.js";

/**
 * By image id, each weighted feature with its `share` of the distance and its `likeness`:
 * 1 when identical in that feature, and 1/2 when as far as the average result.
 */
export function reasonsFor({ results, weights }, features) {
  const used = features.filter(({ name }) => weights[name] > 0);
  const averages = used.map(({ name }) => sum(results.map(({ parts }) => parts[name])) / results.length);
  const reasons = ({ parts, distance }) =>
    used.map(({ name, label, hue }, index) => ({
      label,
      hue,
      weight: weights[name],
      share: distance && parts[name] / distance ** 2,
      likeness: parts[name] ? 1 / (1 + (parts[name] / averages[index]) ** 2) : 1,
    }));
  return new Map(results.map((result) => [result.id, reasons(result)]));
}

/** The most alike of the features that carry at least half an even share of the weight. */
function strongest(reasons) {
  const weighty = reasons.filter(({ weight }) => weight * reasons.length >= 0.5);
  return weighty.toSorted((a, b) => b.likeness - a.likeness)[0];
}

/** A column for each feature, as one element cut out of stripes: a page of results has hundreds of them. */
function columns(reasons) {
  const at = (step) => `${(100 * step) / reasons.length}%`;
  const stripes = reasons.map(({ hue }, index) => `oklch(var(--tone) ${hue}) 0 ${at(index + 1)}`);
  const outline = reasons.map(({ likeness }, index) => {
    const [left, right, top] = [at(index), at(index + 0.75), percent(0.9 * (1 - likeness))];
    return `${left} 100%, ${left} ${top}, ${right} ${top}, ${right} 100%`;
  });
  return {
    width: `${Math.min(40, 4 * reasons.length)}px`,
    background: `linear-gradient(90deg, ${stripes})`,
    clipPath: `polygon(${outline})`,
  };
}

export const Why = memo(({ reasons }) => {
  const best = strongest(reasons);
  return html`
    <p class="why" title="Most alike in: ${best?.label}">
      <span class="columns" style=${columns(reasons)} />
      <span class="name"><span class="spoken">Most alike in </span>${best?.label}</span>
    </p>
  `;
});

export function Reasons({ reasons }) {
  const row = ({ label, hue, likeness, share }) => html`
    <tr style=${{ "--hue": hue }}>
      <th scope="row">${label}</th>
      <td>
        <span class="track" role="img" aria-label=${percent(likeness)}><i
          style=${{ width: percent(likeness) }} /><b /></span>
      </td>
      <td>${percent(share)}</td>
    </tr>
  `;
  return html`
    <section>
      <h3>Why it matched</h3>
      <table class="reasons">
        <thead><tr><th>Feature</th><th>Likeness</th><th>Of distance</th></tr></thead>
        <tbody>${reasons.toSorted((a, b) => b.likeness - a.likeness).map(row)}</tbody>
      </table>
      <p class="quiet">The tick is the average result.</p>
    </section>
  `;
}
