import { removeImages } from "../lib/changes.js";
import { counted } from "../lib/format.js";
import { html } from "../lib/ui.js";
import { Confirm } from "./confirm.js";

/** What becomes of the files of images that are removed. */
export function FateOfFiles({ images }) {
  const inPlace = images.filter((image) => image.file.path).length;
  const stored = images.length - inPlace;
  return html`
    ${stored > 0 && html`<p>${counted(stored, "file")} stored by Lookalike will be <b>deleted</b>. This cannot be undone.</p>`}
    ${inPlace > 0 && html`<p>${counted(inPlace, "file")} in your folders will <b>stay on disk</b>, and later scans will leave ${inPlace > 1 ? "them" : "it"} out.</p>`}
  `;
}

export function ConfirmRemoval({ images, removed, close }) {
  async function act() {
    await removeImages(images.map(({ id }) => id));
    removed();
  }
  return html`
    <${Confirm} title="Remove ${counted(images.length, "image")}?" action="Remove" isGrave act=${act} close=${close}>
      <${FateOfFiles} images=${images} />
    <//>
  `;
}
