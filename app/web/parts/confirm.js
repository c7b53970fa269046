import { useAction } from "../lib/resource.js";
import { html, useModal } from "../lib/ui.js";
import { Button } from "./icon.js";
import { Trouble } from "./notice.js";

/** A question over the page. `act(fields)` is given the form's fields. If it fails, the question stays and says why. */
export function Confirm({ title, action, isGrave = false, act, close, children }) {
  const dialog = useModal();
  const { run, isBusy, error } = useAction();
  async function onSubmit(event) {
    event.preventDefault();
    if (!isBusy && (await run(() => act(new FormData(event.target))))) close();
  }
  function onCancel(event) {
    event.preventDefault();
    close();
  }
  return html`
    <dialog class="confirm" ref=${dialog} aria-label=${title} onCancel=${onCancel}
      onKeyDown=${(event) => event.stopPropagation()}>
      <form onSubmit=${onSubmit}>
        <h2>${title}</h2>
        ${children}
        <${Trouble} error=${error} />
        <div class="actions">
          <${Button} onClick=${close}>Cancel<//>
          <${Button} type="submit" kind="primary ${isGrave ? "grave" : ""}" aria-disabled=${isBusy}>${action}<//>
        </div>
      </form>
    </dialog>
  `;
}
