// A ranked grid of pictures. When the order changes, each glides to its new place, and the focus stays put.

import { destination, plainKey } from "../lib/keys.js";
import { amend } from "../lib/route.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/ui.js";
import { enlarge } from "./tile.js";

export const PAGE = 60;
const MOST = 1000;
const GLIDE = { duration: 260, easing: "cubic-bezier(0.2, 0.8, 0.2, 1)" };

/** `card(image, tabindex)` draws one; `keys` maps further keys to actions on the focused image. */
export function Cards({ images, card, label, keys = {}, takesFocus = false }) {
  const list = useRef();
  const [chosen, setChosen] = useState(0);
  const current = Math.min(chosen, images.length - 1);
  const focus = (index, options) => list.current.children[index]?.querySelector("a").focus(options);
  const order = images.map(({ id }) => id).join();

  const hadFocus = list.current ? list.current.contains(document.activeElement) : takesFocus;
  useLayoutEffect(() => {
    if (hadFocus) focus(current, { preventScroll: true });
  }, [order]);
  useGlide(list, images, order);

  function onKeyDown(event) {
    const key = plainKey(event);
    const columns = getComputedStyle(list.current).gridTemplateColumns.split(" ").length;
    const next = destination(key, current, images.length, columns);
    const action = { v: enlarge, ...keys }[key];
    if (next === null && !action) return;
    event.preventDefault();
    if (action) action(images[current]);
    else focus(next);
  }

  const item = (image, index) => html`
    <li key=${image.id} data-id=${image.id} onFocusIn=${() => setChosen(index)}>
      ${card(image, index === current ? 0 : -1)}
    </li>
  `;
  return html`<ol class="cards" ref=${list} aria-label=${label} onKeyDown=${onKeyDown}>${images.map(item)}</ol>`;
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

/** Asks for another page of a ranking, unless the last one was short or the API's limit is near. */
export function More({ shown }) {
  if (shown % PAGE || shown + PAGE > MOST) return null;
  return html`
    <div class="more">
      <button type="button" class="button" onClick=${() => amend({ k: shown + PAGE })}>Show more</button>
    </div>
  `;
}
