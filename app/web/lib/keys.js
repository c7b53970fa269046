// The keyboard in a grid of pictures. A grid is one tab stop, and the arrows move within it.

import { clamp } from "./format.js";

export const isField = (element) => element.matches("input, select, textarea");

/** The key's name, unless it belongs to a text field or to the browser. Letters are in lower case. */
export function plainKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || isField(event.target)) return null;
  return event.key.length === 1 ? event.key.toLowerCase() : event.key;
}

/** Where a key leads from `index`, or null if it is not one that moves. */
export function destination(key, index, count, columns) {
  const step = {
    ArrowLeft: -1,
    ArrowRight: 1,
    ArrowUp: -columns,
    ArrowDown: columns,
    PageUp: -3 * columns,
    PageDown: 3 * columns,
    Home: -count,
    End: count,
  }[key];
  return step ? clamp(index + step, 0, count - 1) : null;
}
