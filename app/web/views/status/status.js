// What the collection holds, where it comes from, and what has gone wrong.

import { counted, dateAndTime, dotted } from "../../lib/format.js";
import { failuresTitle, jobSummary, jobTitle } from "../../lib/jobs.js";
import { useService } from "../../lib/service.js";
import { html } from "../../lib/ui.js";
import { Files } from "../../parts/activity.js";
import { Folders } from "./folders.js";
import { Meaning } from "./meaning.js";

export function Status() {
  const { status, tags, readOnly } = useService();
  return html`
    <div class="bar">
      <h1>Status</h1>
      <p class="quiet">${counted(status.images, "image")} · ${counted(tags.size, "tag")}</p>
    </div>
    <div class="scroller" tabindex="0" role="group" aria-label="Status">
      <div class="sheets">
        ${!readOnly && html`<${Folders} />`}
        <${Meaning} />
        <${Faults} ...${status} />
        <${History} jobs=${status.jobs} />
      </div>
    </div>
  `;
}

function Faults({ failure_count, failures, unavailable_features, plugin_faults = [] }) {
  if (!failure_count && !unavailable_features.length && !plugin_faults.length) return null;
  return html`
    <section class="sheet">
      <h2>Features</h2>
      <${Files} title="${counted(failure_count, "image")} could not be read again, and will be tried later" files=${failures} areFailures isOpen />
      ${unavailable_features.length > 0 && html`<p>This install cannot compute ${unavailable_features.join(", ")}. Their values are kept.</p>`}
      ${plugin_faults.map((fault) => html`<p class="trouble">${fault}</p>`)}
    </section>
  `;
}

function History({ jobs }) {
  const entry = (job) => html`
    <li key=${job.id}>
      <div>
        <h3>${jobTitle(job)}</h3>
        <p class="quiet">${dotted([dateAndTime(job.updated_at), jobSummary(job)])}</p>
        <${Files} title=${failuresTitle(job.failures)} files=${job.failures} areFailures />
      </div>
    </li>
  `;
  return (
    jobs.length > 0 &&
    html`<section class="sheet"><h2>Recent work</h2><ul class="rows">${jobs.map(entry)}</ul></section>`
  );
}
