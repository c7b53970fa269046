// A grid of any length. Only the rows on screen, and a few beside them, exist.

import { clamp } from "../lib/format.js";
import { destination, plainKey } from "../lib/keys.js";
import { html, useLayoutEffect, useRef, useSize, useState } from "../lib/ui.js";
import { enlarge, Tile, useViewed } from "./tile.js";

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

/**
 * `start` is the index to open at. `settled` is told the index at the top whenever scrolling has stopped.
 * Without a `selection`, nothing can be selected.
 */
export function Grid({ pages, start, settled, selection }) {
  const scroller = useRef();
  const { width, height } = useSize(scroller);
  const { columns, cell, speed, extent } = measure(width, height, pages.total);
  const [position, setPosition] = useState(null); // in rows, whole unless the scrolling is sped up
  const [chosen, setChosen] = useState(start);
  const anchor = useRef(start);
  const wantsFocus = useRef(false);

  const row = position ?? Math.floor(start / columns);
  const first = Math.max(0, Math.floor(row) - SPARE_ROWS) * columns;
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
    const image = pages.at(current);
    if (key === "v" && image) enlarge(image);
    if (key === " " && image && selection && event.target.matches("a")) {
      event.preventDefault();
      selection.toggle(image, event.shiftKey);
    }
    const next = destination(key, current, pages.total, columns);
    if (next === null) return;
    event.preventDefault();
    reveal(next, true);
  }

  function reveal(index, takesFocus) {
    const top = Math.floor(index / columns) * cell;
    scrollTo(clamp(scroller.current.scrollTop * speed, top + cell - height, top));
    setChosen(index);
    if (!takesFocus) return;
    scroller.current.focus({ preventScroll: true }); // It holds the keyboard while the picture loads.
    wantsFocus.current = true;
    focusCell(index);
  }

  useViewed((id, hasClosed) => {
    const index = pages.indexOf(id);
    if (index >= 0 && width) reveal(index, hasClosed);
  });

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
  useLayoutEffect(() => {
    const timer = setTimeout(() => settled(anchor.current), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [row]);

  // Each cell has a place of its own, so that scrolling paints only the row that is new.
  function item(index) {
    const image = pages.at(index);
    const style = {
      top: `${(Math.floor(index / columns) - row + row / speed) * cell}px`,
      left: `${(100 * (index % columns)) / columns}%`,
      width: `${100 / columns}%`,
      height: `${cell}px`,
    };
    return html`
      <li key=${index} data-index=${index} style=${style} onFocusIn=${() => setChosen(index)}>
        ${
          image
            ? html`<${Tile} image=${image} tabindex=${index === current ? 0 : -1} selection=${selection}
          isSelected=${selection?.has(image)} />`
            : html`<div class="tile" />`
        }
      </li>
    `;
  }
  return html`
    <div class="grid ${selection?.isActive ? "selecting" : ""}" ref=${scroller} tabindex="-1" onScroll=${onScroll} onKeyDown=${onKeyDown}>
      <ul aria-label="Images" style=${{ height: `${extent}px` }}>
        ${width > 0 && Array.from({ length: Math.max(0, end - first) }, (_, step) => item(first + step))}
      </ul>
    </div>
  `;
}
