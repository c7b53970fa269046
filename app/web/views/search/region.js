// A box on a picture, drawn with the pointer, or moved and resized with the arrow keys.

import { clamp } from "../../lib/format.js";
import { html, useLayoutEffect, useRef, useState } from "../../lib/ui.js";

const SMALLEST = 0.05;
const STEP = 0.05;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** `region` is the API's `x,y,w,h` in fractions of the picture, or null. */
export function Region({ region, change, children }) {
  const corner = useRef(null);
  const [draft, setDraft] = useState(null);
  useLayoutEffect(() => setDraft(null), [region]);
  const box = draft ?? region?.split(",").map(Number);

  function commit(numbers) {
    setDraft(numbers);
    change(numbers.map((value) => Math.floor(value * 1000 + 1e-6) / 1000).join());
  }

  function onPointerDown(event) {
    if (event.button) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    corner.current = pointOf(event);
  }

  function onPointerMove(event) {
    if (corner.current) setDraft(between(corner.current, pointOf(event)));
  }

  function onPointerUp(event) {
    const drawn = corner.current && between(corner.current, pointOf(event));
    corner.current = null;
    if (drawn && Math.min(drawn[2], drawn[3]) >= SMALLEST) commit(drawn);
    else setDraft(null);
  }

  function onPointerCancel() {
    corner.current = null;
    setDraft(null);
  }

  function onKeyDown(event) {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [dx, dy] = ARROWS[event.key].map((sign) => sign * STEP);
    const [x, y, w, h] = box;
    if (event.shiftKey) commit([x, y, clamp(w + dx, SMALLEST, 1 - x), clamp(h + dy, SMALLEST, 1 - y)]);
    else commit([clamp(x + dx, 0, 1 - w), clamp(y + dy, 0, 1 - h), w, h]);
  }

  const [left, top, width, height] = box?.map((value) => `${value * 100}%`) ?? [];
  return html`
    <div class="region" onPointerDown=${onPointerDown} onPointerMove=${onPointerMove} onPointerUp=${onPointerUp}
      onPointerCancel=${onPointerCancel}>
      ${children}
      ${
        box &&
        html`<div class="box" tabindex="0" role="application" style=${{ left, top, width, height }}
          onKeyDown=${onKeyDown}
          aria-label="The region. Arrow keys move it, and with Shift they resize it." />`
      }
    </div>
  `;
}

function pointOf({ clientX, clientY, currentTarget }) {
  const { left, top, width, height } = currentTarget.getBoundingClientRect();
  return [clamp((clientX - left) / width, 0, 1), clamp((clientY - top) / height, 0, 1)];
}

function between([x1, y1], [x2, y2]) {
  return [Math.min(x1, x2), Math.min(y1, y2), Math.abs(x2 - x1), Math.abs(y2 - y1)];
}
