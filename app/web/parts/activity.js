// The connection, this page's tasks and the service's own jobs, in a strip under the header.

import { connection } from "../lib/connection.js";
import { counted, dotted, number } from "../lib/format.js";
import { changedTheLibrary, failuresTitle, jobSummary, jobTitle } from "../lib/jobs.js";
import { inPlainWords } from "../lib/problems.js";
import { isRunning, useService, watcher } from "../lib/service.js";
import { useStore } from "../lib/store.js";
import { tasks } from "../lib/tasks.js";
import { html, useState } from "../lib/ui.js";
import { IconButton } from "./icon.js";

const DISMISSED = "lookalike.dismissed";
const FILES_LISTED = 200;
const NEWS_MS = 600_000;

export function Activity() {
  const { all, interrupted } = useStore(tasks);
  return html`
    <aside class="activity" aria-label="Activity">
      <${Outage} />
      ${interrupted && html`<${Row} title=${interrupted} dismiss=${() => tasks.dismiss()} />`}
      ${all.map((task) => html`<${Task} key=${task.kind.title} task=${task} />`)}
      <${Jobs} />
    </aside>
  `;
}

export function Outage() {
  const { isAway } = useStore(connection);
  const { error } = useStore(watcher);
  if (!isAway && !error) return null;
  const retry = () => (isAway ? connection.probeNow() : watcher.refresh());
  return html`
    <p class="task outage" role="alert">
      ${isAway ? "The service cannot be reached. Your work waits here, and goes on when it is back." : error.message}
      <button type="button" class="link" onClick=${retry}>Try again</button>
    </p>
  `;
}

function Task({ task }) {
  const { kind, counts, failures, notes, isRunning } = task;
  const summary = dotted([...kind.summary(counts), counts.stopped && `${number(counts.stopped)} left out`]);
  const button = (label, onClick) => html`<button type="button" class="link" onClick=${onClick}>${label}</button>`;
  return html`
    <${Row} title=${isRunning ? kind.title : summary} progress=${isRunning && task} dismiss=${() => tasks.dismiss(task)}
      action=${isRunning ? button("Stop", () => task.stop()) : failures.some(({ mayPass }) => mayPass) && button("Try again", () => task.retry())}>
      <${Files} title=${kind.notesTitle} files=${notes} />
      <${Files} title="${counted(failures.length, kind.noun)} failed" files=${failures} areFailures isOpen=${!isRunning} />
    <//>
  `;
}

/** Of the jobs on one subject, only the latest that has anything to say is shown. */
function Jobs() {
  const { jobs } = useService().status;
  const [dismissed, setDismissed] = useState(() => localStorage.getItem(DISMISSED)?.split(",") ?? []);
  const isAlike = (one, other) => one.kind === other.kind && one.subject === other.subject;
  const isNews = (job) => changedTheLibrary(job) && Date.now() - new Date(job.updated_at) < NEWS_MS;
  const telling = jobs.filter((job) => isRunning(job) || job.failures.length || isNews(job));
  const latest = telling.filter((job) => job === telling.find((other) => isAlike(job, other)));

  function dismiss(job) {
    const ids = jobs.filter((other) => isAlike(job, other) || dismissed.includes(other.id)).map(({ id }) => id);
    localStorage.setItem(DISMISSED, ids.join(","));
    setDismissed(ids);
  }
  const row = (job) => html`
    <${Row} key=${job.id} title=${dotted([jobTitle(job), !isRunning(job) && jobSummary(job)])}
      progress=${isRunning(job) && job} dismiss=${() => dismiss(job)}>
      <${Files} title=${failuresTitle(job.failures)} files=${job.failures} areFailures isOpen=${!isRunning(job)} />
    <//>
  `;
  return latest.filter((job) => !dismissed.includes(job.id)).map(row);
}

function Row({ title, progress, action, dismiss, children }) {
  return html`
    <div class="task">
      <span role="status">${title}</span>
      ${progress && html`<${Progress} label=${title} done=${progress.done} total=${progress.total} />`}
      ${action}
      ${!progress && html`<${IconButton} icon="close" label="Dismiss" onClick=${dismiss} />`}
      ${children}
    </div>
  `;
}

export function Progress({ label, done, total }) {
  return html`
    <progress max=${total || 1} value=${done} aria-label=${label} />
    ${total > 0 && html`<span class="quiet">${number(done)} of ${number(total)}</span>`}
  `;
}

/** A folded list of `{name, reason}`. With `isOpen`, a short one is unfolded. */
export function Files({ title, files, areFailures = false, isOpen = false }) {
  if (!files.length) return null;
  const entry = ({ name, reason }) => html`<li><b>${name}</b> ${areFailures ? inPlainWords(reason) : reason}</li>`;
  return html`
    <details class="files" open=${isOpen && files.length <= 3}>
      <summary class=${areFailures ? "trouble" : "quiet"}>${title}</summary>
      <ul tabindex="0" aria-label=${areFailures ? "Failures" : title}>
        ${files.slice(0, FILES_LISTED).map(entry)}
        ${files.length > FILES_LISTED && html`<li>and ${number(files.length - FILES_LISTED)} more</li>`}
      </ul>
    </details>
  `;
}
