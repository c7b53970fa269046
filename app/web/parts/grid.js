// A grid of any length. Only the rows on screen, and a few beside them, exist.

import { clamp } from "../lib/format.js";
import { destination, plainKey } from "../lib/keys.js";
import { amend } from "../lib/route.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../lib/ui.js";
import { enlarge, Tile } from "./tile.js";

const CELL = 176;
const SPARE_ROWS = 2;
const TALLEST = 15_000_000; // browsers draw nothing taller, so beyond it a pixel of scrolling covers more
const SETTLE_MS = 150;

/** Sizes in pixels. `speed` is how far the pictures move for one pixel of scrolling. */
function measure(width, height, total) {
  const columns = Math.max(3, Math.round(width / CELL));
  const cell = Math.max(1, Math.ceil(width / columns));
  const full = Math.ceil(total / columns) * cell;
  const speed = full > TALLEST ? (full - height) / (TALLEST - height) : 1;
  return { columns, cell, speed, extent: Math.min(full, TALLEST) };
}

/** `start` is the index to open at. The address follows the scrolling, so that Back returns to the spot. */
export function Grid({ pages, start }) {
  const scroller = useRef();
  const { width, height } = useSize(scroller);
  const { columns, cell, speed, extent } = measure(width, height, pages.total);
  const [position, setPosition] = useState(null); // in rows, whole unless the scrolling is sped up
  const [chosen, setChosen] = useState(start);
  const anchor = useRef(start);
  const wantsFocus = useRef(false);

  const row = position ?? Math.floor(start / columns);
  const firstRow = Math.max(0, Math.floor(row) - SPARE_ROWS);
  const first = firstRow * columns;
  const end = Math.min(pages.total, Math.ceil(row + height / cell + 1 + SPARE_ROWS) * columns);
  const current = chosen >= first && chosen < end ? chosen : Math.floor(row) * columns;

  function onScroll() {
    const rows = (scroller.current.scrollTop * speed) / cell;
    anchor.current = Math.round(rows) * columns;
    setPosition(speed > 1 ? rows : Math.floor(rows));
  }

  function scrollTo(pixels) {
    scroller.current.scrollTop = pixels / speed;
    onScroll();
  }

  function onKeyDown(event) {
    const key = plainKey(event);
    if (key === "v" && pages.at(current)) enlarge(pages.at(current));
    const next = destination(key, current, pages.total, columns);
    if (next === null) return;
    event.preventDefault();
    const top = Math.floor(next / columns) * cell;
    scroller.current.focus({ preventScroll: true }); // holds the keyboard while the picture loads
    scrollTo(clamp(scroller.current.scrollTop * speed, top + cell - height, top));
    wantsFocus.current = true;
    setChosen(next);
    focusCell(next);
  }

  function focusCell(index) {
    const link = scroller.current.querySelector(`[data-index="${index}"] a`);
    link?.focus({ preventScroll: true });
    if (link) wantsFocus.current = false;
  }

  useLayoutEffect(() => {
    if (width) scrollTo(Math.floor(anchor.current / columns) * cell);
  }, [width]);
  useLayoutEffect(() => {
    if (wantsFocus.current) focusCell(current);
  });
  useLayoutEffect(() => pages.want(first, end), [first, end]);
  useEffect(() => {
    const timer = setTimeout(() => amend({ at: anchor.current || null }), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [row]);

  const item = (index) => html`
    <li key=${index} data-index=${index} onFocusIn=${() => setChosen(index)}>
      ${pages.at(index) ? html`<${Tile} image=${pages.at(index)} tabindex=${index === current ? 0 : -1} />` : html`<div class="tile" />`}
    </li>
  `;
  const style = {
    gridTemplateColumns: `repeat(${columns}, 1fr)`,
    gridAutoRows: `${cell}px`,
    translate: `0 ${(firstRow - row + row / speed) * cell}px`,
  };
  return html`
    <div class="grid" ref=${scroller} tabindex="-1" onScroll=${onScroll} onKeyDown=${onKeyDown}>
      <div style=${{ height: `${extent}px` }}>
        <ul aria-label="Images" style=${style}>
          ${width > 0 && Array.from({ length: end - first }, (_, step) => item(first + step))}
        </ul>
      </div>
    </div>
  `;
}

function useSize(element) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => setSize(contentRect));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return size;
}
