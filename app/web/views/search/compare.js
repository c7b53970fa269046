// A match and the query, laid over each other in the large view.

import { percent } from "../../lib/format.js";
import { html, useRef, useSize, useState } from "../../lib/ui.js";
import { Outline } from "./matches.js";

/** The CSS for a transform between fractions of two pictures, when both are drawn `width` by `height` pixels. */
function warp([[a, b, c], [d, e, f], [g, h, i]], width, height) {
  const columns = [
    [a, (d * height) / width, 0, g / width],
    [(b * width) / height, e, 0, h / height],
    [0, 0, 1, 0],
    [c * width, f * height, 0, i],
  ];
  return `matrix3d(${columns})`;
}

export function Compare({ match, queryUrl }) {
  const stage = useRef();
  const room = useSize(stage);
  const [shown, setShown] = useState(0.5);
  const scale = Math.min(room.width / match.width, room.height / match.height);
  const [width, height] = [match.width * scale, match.height * scale];
  const clipPath = `polygon(${match.query_outline.map(([x, y]) => `${100 * x}% ${100 * y}%`)})`;
  return html`
    <div class="compare" ref=${stage}>
      ${
        scale > 0 &&
        html`<div class="frame" style=${{ width: `${width}px`, height: `${height}px` }}>
          <img src=${queryUrl} alt="Your picture, laid over the match" draggable=${false}
            style=${{ transform: warp(match.transform, width, height), clipPath, opacity: shown }} />
          <${Outline} match=${match} />
        </div>`
      }
      <label class="slider glass">
        <span>This one</span>
        <input type="range" min="0" max="1" step="0.05" value=${shown} aria-label="How much of your picture shows"
          style=${{ "--filled": percent(shown) }} onInput=${({ target }) => setShown(target.valueAsNumber)} />
        <span>Yours</span>
      </label>
    </div>
  `;
}

export function Overlap({ match: { share, query_share, mirrored } }) {
  return html`
    <section>
      <h3>Same picture</h3>
      <p>
        The outlined part is ${percent(share)} of this picture and ${percent(query_share)} of yours${mirrored && ", mirrored"}.
      </p>
    </section>
  `;
}
