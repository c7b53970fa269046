// The large view, over any other. `view` in the address is the image, and `see` the feature drawn on it.

import { get } from "../../lib/api.js";
import { plainKey } from "../../lib/keys.js";
import { useLive } from "../../lib/resource.js";
import { amend } from "../../lib/route.js";
import { useService } from "../../lib/service.js";
import { html, useEffect, useModal, useRef, useState, useWindowEvent } from "../../lib/ui.js";
import { IconButton } from "../../parts/icon.js";
import { Failure } from "../../parts/notice.js";
import { useOverlay } from "../../parts/overlay.js";
import { ConfirmRemoval } from "../../parts/remove.js";
import { shrink } from "../../parts/tile.js";
import { About, Layers, Tags } from "./details.js";

const SWIPE_PIXELS = 48;
const STEPS_AHEAD = 10;
const LINGER_MS = 120;

/**
 * `images` are those to step through, and `more()` asks for further ones.
 * `explain(image)` may add a section about one, and `cover(image)` may draw something over it.
 */
export function Viewer({ params, ...rest }) {
  return params.view ? html`<${Dialog} id=${params.view} see=${params.see} ...${rest} />` : null;
}

function Dialog({ id, see, images, more, explain, cover }) {
  const dialog = useModal();
  const fresh = useLive((signal) => get(`/images/${encodeURIComponent(id)}`, {}, signal), [id]);
  const index = images.findIndex((each) => String(each.id) === id);
  const listed = images[index];
  const error = fresh.isCurrent && fresh.error;
  const image = error?.status === 404 ? null : (fresh.isCurrent && fresh.data) || listed;
  const [previous, next] = useNeighbours(id, images, index);
  const show = (other) => other && amend({ view: other.id });
  const overlay = useOverlay(id, see);
  const [removing, setRemoving] = useState(null);

  // The keys are heard on the window, since the focus falls out of the dialog when its element goes.
  useWindowEvent("keydown", (event) => removing || show({ ArrowLeft: previous, ArrowRight: next }[plainKey(event)]));
  const isNearTheEnd = index >= 0 && index >= images.length - STEPS_AHEAD;
  useEffect(() => {
    if (isNearTheEnd && more) more();
  }, [isNearTheEnd, images.length]);

  function onCancel(event) {
    event.preventDefault();
    shrink();
  }
  return html`
    <dialog class="viewer" ref=${dialog} aria-label="Large view" onCancel=${onCancel}>
      <div class="stage" ...${useSwipe((direction) => show(direction > 0 ? previous : next))}>
        <${IconButton} class="round glass close" icon="close" label="Close" onClick=${shrink} />
        ${image && html`<${Picture} key=${image.thumbnail_url} image=${image} overlay=${overlay.url} />`}
        ${image && listed && !see && cover?.(listed)}
        ${!image && error && html`<${Failure} error=${error} retry=${fresh.retry} />`}
        <${IconButton} class="round glass previous" icon="left" label="Previous" aria-disabled=${!previous}
          onClick=${() => show(previous)} />
        <${IconButton} class="round glass next" icon="right" label="Next" aria-disabled=${!next}
          onClick=${() => show(next)} />
      </div>
      ${
        image &&
        html`
          <div class="details">
            <${About} image=${image} remove=${() => setRemoving({ image, successor: next ?? previous })} />
            <${Tags} key=${image.id} image=${image} />
            ${listed && explain?.(listed)}
            <${Layers} see=${see} error=${overlay.error} />
          </div>`
      }
    </dialog>
    ${
      removing &&
      html`<${ConfirmRemoval} images=${[removing.image]} close=${() => setRemoving(null)}
        removed=${() => (removing.successor ? show(removing.successor) : shrink())} />`
    }
  `;
}

/** An image that leaves the list while it is on show, as when its tag is removed, keeps the neighbours that it had. */
function useNeighbours(id, images, index) {
  const last = useRef({});
  if (index >= 0) last.current = { id, neighbours: [images[index - 1], images[index + 1]] };
  return last.current.id === id ? last.current.neighbours : [];
}

/** The handlers that call `swiped(1)` for a swipe to the right, and `swiped(-1)` for one to the left. */
function useSwipe(swiped) {
  const start = useRef(null);
  return {
    onPointerDown(event) {
      const isSwipe = event.pointerType !== "mouse" && event.isPrimary && !event.target.closest("label");
      start.current = isSwipe ? event : null;
    },
    onPointerUp({ clientX, clientY }) {
      if (!start.current) return;
      const [across, down] = [clientX - start.current.clientX, clientY - start.current.clientY];
      if (Math.abs(across) > Math.max(SWIPE_PIXELS, Math.abs(down))) swiped(Math.sign(across));
    },
  };
}

/** The thumbnail at once, and over it a sharp picture if the key may fetch one. Stepping past asks for none. */
function Picture({ image, overlay }) {
  const { readOnly, settled } = useService();
  const [sharp, setSharp] = useState("unasked");
  useEffect(() => {
    const timer = setTimeout(() => setSharp((state) => (state === "shown" ? state : "pending")), LINGER_MS);
    return () => clearTimeout(timer);
  }, [settled]);
  return html`
    <div class="picture">
      <img class=${sharp === "shown" ? "covered" : ""} src=${image.thumbnail_url} alt=${image.name} />
      ${
        !readOnly &&
        ["pending", "shown"].includes(sharp) &&
        html`<img class="original ${sharp}" src=${image.preview_url} alt="" decoding="async"
          onLoad=${() => setSharp("shown")} onError=${() => setSharp("failed")} />`
      }
      ${overlay && html`<img class="overlay" src=${overlay} alt="What the feature saw" />`}
      ${sharp === "failed" && html`<p class="glass">The original cannot be read, so this is its thumbnail.</p>`}
    </div>
  `;
}
