// Dropping and pasting, anywhere on the page.

import { droppedFiles } from "../lib/files.js";
import { searchByFile } from "../lib/pictures.js";
import { useService } from "../lib/service.js";
import { html, useState, useWindowEvent } from "../lib/ui.js";
import { addFiles } from "../lib/uploads.js";
import { Icon } from "./icon.js";

const carriesFiles = (event) => event.dataTransfer.types.includes("Files");

export function DropZones() {
  const { readOnly, status } = useService();
  const [depth, setDepth] = useState(0); // every element on the way fires its own enter and leave
  const [several, setSeveral] = useState(false);
  const [over, setOver] = useState();
  const zoneOf = (event) => event.target.closest?.("[data-zone]")?.dataset.zone;

  useWindowEvent("dragenter", (event) => {
    if (!carriesFiles(event)) return;
    setDepth((count) => count + 1);
    setSeveral([...event.dataTransfer.items].filter(({ kind }) => kind === "file").length > 1);
  });
  useWindowEvent("dragleave", () => setDepth((count) => Math.max(0, count - 1)));
  useWindowEvent("dragover", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    setOver(zoneOf(event));
  });
  useWindowEvent("drop", async (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    setDepth(0);
    const zone = zoneOf(event);
    const hasFolder = [...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory);
    const files = await droppedFiles(event.dataTransfer);
    if (!files.length) return;
    // Nothing is stored unless that is plainly meant, but a folder can mean nothing else.
    const isToAdd = hasFolder || (zone ? zone === "add" : files.length > 1 || !status.images);
    if (isToAdd && !readOnly) addFiles(files);
    else searchByFile(await files[0].open());
  });
  useWindowEvent("paste", ({ clipboardData }) => clipboardData.files.length && searchByFile(clipboardData.files[0]));

  const zone = (name, title, detail) => html`
    <div class="zone ${over === name ? "over" : ""}" data-zone=${name}>
      <span class="emblem"><${Icon} name=${name} /></span><h2>${title}</h2><p>${detail}</p>
    </div>
  `;
  if (!depth) return null;
  return html`
    <div class="zones">
      ${(readOnly || (status.images > 0 && !several)) && zone("search", "Search by this picture", "It is not stored.")}
      ${!readOnly && zone("add", "Add to the library", "Files or whole folders.")}
    </div>
  `;
}
