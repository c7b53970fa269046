import { amend, go, href, hrefWith } from "../lib/route.js";
import { html, memo, useLayoutEffect, useRef } from "../lib/ui.js";
import { IconButton } from "./icon.js";

export const enlarge = (image) => go(hrefWith({ view: image.id }), "enlarged");

/** Closing the large view takes back its step in the history, if it has one. */
export const shrink = () => (history.state === "enlarged" ? history.back() : amend({ view: null, see: null }));

/** A thumbnail that leads to its lookalikes, with a corner that opens the large view. */
export const Tile = memo(({ image, tabindex }) => {
  return html`
    <div class="tile">
      <a href=${href("search", { id: image.id })} tabindex=${tabindex} title=${image.name} draggable=${false}>
        <${Thumbnail} key=${image.thumbnail_url} image=${image} />
      </a>
      <${IconButton} class="round glass enlarge" icon="expand" label="View large" tabindex=${tabindex}
        onClick=${() => enlarge(image)} />
    </div>
  `;
});

export function Thumbnail({ image, loading }) {
  const element = useRef();
  useLayoutEffect(() => {
    const { current } = element;
    return () => current.removeAttribute("src"); // ends a download that has scrolled away
  }, []);
  return html`
    <img ref=${element} loading=${loading} decoding="async" draggable=${false} alt=${image.name}
      src=${image.thumbnail_url} />
  `;
}
