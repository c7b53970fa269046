// Uploads, the service's own jobs, and their failures, in a strip under the header.

import { counted, number } from "../lib/format.js";
import { isRunning, useService } from "../lib/service.js";
import { html, useState } from "../lib/ui.js";
import { IconButton } from "./icon.js";

const DISMISSED = "lookalike.dismissed";
const FAILURES_LISTED = 200;
const JOBS = {
  import: ["Adding", "Added"],
  backfill: ["Filling in", "Filled in"],
  index: ["Building", "Built"],
  backup: ["Backing up to", "Backed up to"],
  restore: ["Restoring", "Restored"],
  verify: ["Checking", "Checked"],
};

export function Activity({ uploads, error }) {
  const { jobs } = useService().status;
  const [dismissed, setDismissed] = useState(() => localStorage.getItem(DISMISSED)?.split(",") ?? []);
  function dismiss(job) {
    const ids = jobs.map(({ id }) => id).filter((id) => id === job.id || dismissed.includes(id));
    localStorage.setItem(DISMISSED, ids.join(","));
    setDismissed(ids);
  }
  const shown = jobs.filter((job) => isRunning(job) || (job.failures.length && !dismissed.includes(job.id)));
  return html`
    <aside class="activity" aria-label="Activity">
      ${error && html`<p class="task trouble" role="alert">${error.message}</p>`}
      ${uploads.progress.total > 0 && html`<${Upload} ...${uploads} />`}
      ${shown.map((job) => html`<${Job} key=${job.id} job=${job} dismiss=${() => dismiss(job)} />`)}
    </aside>
  `;
}

function Upload({ progress, dismiss }) {
  const running = progress.done < progress.total;
  const summary = [
    `Added ${counted(progress.added, "image")}`,
    progress.known && `${number(progress.known)} already here`,
    progress.skipped && `${number(progress.skipped)} skipped`,
  ];
  const title = running ? "Adding images" : summary.filter(Boolean).join(" · ");
  return html`<${Task} ...${progress} title=${title} running=${running} dismiss=${dismiss} />`;
}

function Job({ job, dismiss }) {
  const [doing, did] = JOBS[job.kind];
  const verb = { running: doing, done: did, stopped: `Stopped ${doing.toLowerCase()}` }[job.state];
  return html`<${Task} ...${job} title="${verb} ${job.subject}" running=${isRunning(job)} dismiss=${dismiss} />`;
}

function Task({ title, running, done, total, failures, dismiss }) {
  const failure = ({ name, reason }) => html`<li><b>${name}</b> ${reason}</li>`;
  return html`
    <div class="task">
      <span role="status">${title}</span>
      ${
        running
          ? html`<progress max=${total || 1} value=${done} aria-label=${title} />
              <span class="quiet">${number(done)} of ${number(total)}</span>`
          : html`<${IconButton} icon="close" label="Dismiss" onClick=${dismiss} />`
      }
      ${
        failures.length > 0 &&
        html`
          <details open=${!running && failures.length <= 3}>
            <summary>${counted(failures.length, "file")} failed</summary>
            <ul tabindex="0" aria-label="Failures">${failures.slice(0, FAILURES_LISTED).map(failure)}</ul>
          </details>`
      }
    </div>
  `;
}
