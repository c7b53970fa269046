import { amend, currentRoute, go, href, hrefWith } from "../lib/route.js";
import { html, memo, useLayoutEffect, useRef } from "../lib/ui.js";
import { IconButton } from "./icon.js";

export const enlarge = (image, more) => go(hrefWith({ view: image.id, ...more }), "enlarged");

/** Closing the large view takes back its step in the history, if it has one. */
export const shrink = () =>
  history.state === "enlarged" ? history.back() : amend({ view: null, see: null, match: null });

/** Calls `follow(id, hasClosed)` at each step of the large view and when it closes, so that a list keeps up with it. */
export function useViewed(follow) {
  const id = Number(currentRoute().params.view) || null;
  const before = useRef(null);
  useLayoutEffect(() => {
    if (id ?? before.current) follow(id ?? before.current, !id);
    before.current = id;
  }, [id]);
}

/** A thumbnail that leads to its lookalikes, with a corner that opens the large view and maybe one that selects it. */
export const Tile = memo(({ image, tabindex, selection, isSelected }) => {
  function select(event) {
    event.preventDefault();
    selection.toggle(image, event.shiftKey);
  }
  return html`
    <div class="tile ${isSelected ? "selected" : ""}">
      <a href=${href("search", { id: image.id })} tabindex=${tabindex} title=${image.name} draggable=${false}
        onClick=${(event) => selection?.isActive && select(event)}>
        <${Thumbnail} key=${image.thumbnail_url} image=${image} />
      </a>
      ${
        selection &&
        html`<button type="button" class="pick" aria-label="Select" title="Select" tabindex=${tabindex}
          aria-pressed=${isSelected} onClick=${select} />`
      }
      <${IconButton} class="round glass enlarge" icon="expand" label="View large" tabindex=${tabindex}
        onClick=${() => enlarge(image)} />
    </div>
  `;
});

export function Thumbnail({ image, loading, alt = image.name }) {
  const element = useRef();
  useLayoutEffect(() => {
    const { current } = element;
    return () => current.removeAttribute("src"); // ends a download that has scrolled away
  }, []);
  return html`
    <img ref=${element} loading=${loading} decoding="async" draggable=${false} alt=${alt} src=${image.thumbnail_url} />
  `;
}
