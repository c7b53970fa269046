// A ranked grid of pictures. When the order changes, each glides to its new place, and the focus stays put.

import { destination, isField, plainKey } from "../lib/keys.js";
import { amend } from "../lib/route.js";
import { html, useLayoutEffect, useMemo, useRef, useState } from "../lib/ui.js";
import { enlarge, useViewed } from "./tile.js";

const PAGE = 60;
const MOST = 1000;
const GLIDE = { duration: 260, easing: "cubic-bezier(0.2, 0.8, 0.2, 1)" };

/** `card(image, tabindex)` draws one; `keys` maps further keys to actions on the focused image. */
export function Cards({ images, card, label, keys = {}, takesFocus = false, kind = "" }) {
  const list = useRef();
  const [chosen, setChosen] = useState(0);
  const current = Math.min(chosen, images.length - 1);
  const focus = (index, options) => list.current.children[index]?.querySelector("a").focus(options);
  const order = images.map(({ id }) => id).join();

  const { activeElement } = document;
  const hadFocus = list.current ? list.current.contains(activeElement) : takesFocus && !isField(activeElement);
  useLayoutEffect(() => {
    if (hadFocus) focus(current, { preventScroll: true });
  }, [order]);
  useGlide(list, images, order);
  useViewed((id, hasClosed) => {
    const index = images.findIndex((image) => image.id === id);
    if (hasClosed && index >= 0) focus(index);
  });

  function onKeyDown(event) {
    const key = plainKey(event);
    const columns = getComputedStyle(list.current).gridTemplateColumns.split(" ").length;
    const next = destination(key, current, images.length, columns);
    const action = { v: enlarge, ...keys }[key];
    if (next === null && !action) return;
    event.preventDefault();
    if (!action) focus(next);
    else if (!event.repeat) action(images[current]);
  }

  const item = (image, index) => html`
    <li key=${image.id} data-id=${image.id} onFocusIn=${() => setChosen(index)}>
      ${card(image, index === current ? 0 : -1)}
    </li>
  `;
  return html`<ol class="cards ${kind}" ref=${list} aria-label=${label} onKeyDown=${onKeyDown}>${images.map(item)}</ol>`;
}

const isOnScreen = ({ top, bottom }) => bottom > 0 && top < innerHeight;

function useGlide(list, images, order) {
  const before = useRef();
  useLayoutEffect(() => {
    const items = [...list.current.children];
    for (const animation of list.current.getAnimations({ subtree: true })) animation.finish();
    const places = items.map((item) => item.getBoundingClientRect());
    if (before.current && !matchMedia("(prefers-reduced-motion)").matches) {
      items.forEach((item, index) => {
        const [place, was] = [places[index], places[before.current.get(images[index].id)]];
        if (was === place || !isOnScreen(place)) return;
        const from =
          was && isOnScreen(was) ? { translate: `${was.x - place.x}px ${was.y - place.y}px` } : { opacity: 0 };
        item.animate([{ ...from, offset: 0 }], GLIDE);
      });
    }
    before.current = new Map(images.map(({ id }, index) => [id, index]));
  }, [order]);
}

/**
 * How many results of a ranking to ask for. The address holds it, and it only grows while the `subject` stays:
 * closing the large view goes back to an address from before the results that it stepped into.
 */
export function useDepth(params, subject) {
  const deepest = useMemo(() => ({ k: PAGE }), [subject]);
  const asked = Math.min(MOST, Number(params.k) || PAGE);
  deepest.k = Math.max(deepest.k, asked);
  useLayoutEffect(() => {
    if (asked < deepest.k) amend({ k: deepest.k });
  }, [asked]);
  return deepest.k;
}

/** The function that asks for another page of a ranking, or null if the last was short or the API's limit is reached. */
export const deepen = (shown, k) => (shown >= k && k < MOST ? () => amend({ k: Math.min(MOST, k + PAGE) }) : null);

export function More({ more }) {
  return more && html`<div class="more"><button type="button" class="button" onClick=${more}>Show more</button></div>`;
}
