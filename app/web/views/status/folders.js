import { get } from "../../lib/api.js";
import { change } from "../../lib/changes.js";
import { counted, dateAndTime, dotted, number } from "../../lib/format.js";
import { failuresTitle } from "../../lib/jobs.js";
import { useAction, useResource } from "../../lib/resource.js";
import { href } from "../../lib/route.js";
import { useService } from "../../lib/service.js";
import { html } from "../../lib/ui.js";
import { Files } from "../../parts/activity.js";
import { Button } from "../../parts/icon.js";
import { Trouble } from "../../parts/notice.js";

export function Folders() {
  // It follows the jobs too, since a scan that finds nothing new changes no image.
  const { data, error, retry } = useResource((signal) => get("/folders", {}, signal), [], useService());
  return html`
    <section class="sheet">
      <h2>Folders</h2>
      <${Trouble} error=${error} retry=${retry} />
      ${
        data?.folders.length === 0 &&
        html`<p class="quiet">None is followed yet. To leave a folder's files where they are, and keep up with its changes:</p>
          <code>lookalike add --in-place ~/Pictures</code>`
      }
      ${data?.folders.length > 0 && html`<ul class="rows">${data.folders.map((folder) => html`<${Folder} key=${folder.id} ...${folder} />`)}</ul>`}
    </section>
  `;
}

function Folder({ id, path, exclude, counts, last_scan, failures }) {
  const { run, isBusy, error } = useAction();
  const facts = [
    counted(counts.images, "image"),
    counts.skipped && `${number(counts.skipped)} skipped`,
    counts.removed && `${number(counts.removed)} removed`,
    last_scan ? `last scanned ${dateAndTime(last_scan)}` : "not scanned yet",
  ];
  return html`
    <li>
      <div>
        <h3>${path}</h3>
        <p class="quiet">${dotted(facts)}</p>
        ${exclude.length > 0 && html`<p class="quiet">Leaves out ${exclude.join(", ")}</p>`}
        ${counts.missing > 0 && html`<a class="link" href=${href("library", { missing: true })}>${counted(counts.missing, "file")} missing</a>`}
        <${Files} title=${failuresTitle(failures)} files=${failures} areFailures isOpen />
        <${Trouble} error=${error} />
      </div>
      <${Button} aria-disabled=${isBusy} onClick=${() => isBusy || run(() => change("POST", `/folders/${id}/scan`))}>
        ${isBusy ? "Scanning…" : "Scan now"}
      <//>
    </li>
  `;
}
