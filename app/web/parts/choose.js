import { chosenFiles } from "../lib/files.js";
import { html, useRef } from "../lib/ui.js";
import { addFiles } from "../lib/uploads.js";
import { Icon } from "./icon.js";

/** A button that opens the system's file chooser. `input` holds the chooser's attributes. */
export function Choose({ input, chosen, children, ...rest }) {
  const chooser = useRef();
  function onChange({ target }) {
    if (target.files.length) chosen([...target.files]);
    target.value = "";
  }
  return html`
    <button type="button" onClick=${() => chooser.current.click()} ...${rest}>${children}</button>
    <input type="file" hidden ref=${chooser} onChange=${onChange} ...${input} />
  `;
}

export function AddButtons({ started }) {
  function chosen(files) {
    started?.();
    addFiles(chosenFiles(files));
  }
  return html`
    <${Choose} class="button primary" input=${{ multiple: true }} chosen=${chosen}>
      <${Icon} name="picture" />Choose files
    <//>
    <${Choose} class="button" input=${{ webkitdirectory: true }} chosen=${chosen}>
      <${Icon} name="folder" />Choose a folder
    <//>
  `;
}
