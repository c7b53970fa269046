// Turning search by meaning on and off.

import { get } from "../../lib/api.js";
import { change } from "../../lib/changes.js";
import { counted, dotted, fileSize } from "../../lib/format.js";
import { inPlainWords } from "../../lib/problems.js";
import { useLive } from "../../lib/resource.js";
import { isRunning, useService } from "../../lib/service.js";
import { html, useState } from "../../lib/ui.js";
import { Progress } from "../../parts/activity.js";
import { Confirm } from "../../parts/confirm.js";
import { Button } from "../../parts/icon.js";
import { Trouble } from "../../parts/notice.js";

const use = (model) => change("PUT", "/model", { content: { model } });

function duration(milliseconds) {
  const minutes = Math.round(milliseconds / 60_000);
  if (minutes < 1) return "under a minute";
  return `about ${minutes < 120 ? counted(minutes, "minute") : counted(Math.round(minutes / 60), "hour")}`;
}

export function Meaning() {
  const { status, readOnly } = useService();
  const { data, error, retry } = useLive((signal) => (readOnly ? null : get("/models", {}, signal)), []);
  const [question, setQuestion] = useState(null);
  const close = () => setQuestion(null);

  function row(model) {
    const download = model.is_cached ? "No download needed" : `A download of ${fileSize(model.download_bytes)}`;
    const reading = `${duration(status.images * model.milliseconds_per_image)} of one core to read your pictures`;
    const isOn = model.name === status.model;
    const turnOn = html`
      <${Confirm} title="Turn on search by meaning?" action="Turn on" act=${() => use(model.name)} close=${close}>
        <p>${download}, and ${reading}. Adding pictures then takes longer.</p>
        <p>${status.model && "It replaces the model in use. "}Your pictures never leave this machine, and you can go on searching meanwhile.</p>
      <//>
    `;
    const turnOff = html`
      <${Confirm} title="Turn off search by meaning?" action="Turn off" act=${() => use(null)} close=${close}>
        <p>Searches go by looks alone. Turning it on again may take ${reading}.</p>
      <//>
    `;
    return html`
      <li key=${model.name}>
        <div>
          <h3>${model.reads_words ? `By pictures and by words (${model.languages})` : "By pictures only"}</h3>
          <p class="quiet">${model.name}</p>
          ${!isOn && html`<p class="quiet">${dotted([download, reading])}</p>`}
        </div>
        <${Button} onClick=${() => setQuestion(isOn ? turnOff : turnOn)}>${isOn ? "Turn off" : "Turn on"}<//>
      </li>
    `;
  }

  return html`
    <section class="sheet">
      <h2>Search by meaning <span class="badge">${status.model ? "On" : "Off"}</span></h2>
      <p class="quiet">A model finds the same kind of thing, even when it looks different.</p>
      <${Readiness} ...${status} />
      <${Trouble} error=${error} retry=${retry} />
      ${data && html`<ul class="rows">${data.models.map(row)}</ul>`}
      ${question}
    </section>
  `;
}

function Readiness({ model_change, pending_features, jobs }) {
  if (model_change?.state === "failed")
    return html`<${Trouble} error=${new Error(inPlainWords(model_change.reason))} />`;
  if (model_change) {
    const label = "Downloading and preparing the model";
    return html`<p class="progress"><span role="status">${label}</span><progress aria-label=${label} /></p>`;
  }
  if (!pending_features.includes("semantic")) return null;
  const { done = 0, total = 0 } = jobs.find((job) => job.kind === "backfill" && isRunning(job)) ?? {};
  const label = "Reading your pictures";
  return html`<p class="progress"><span role="status">${label}</span><${Progress} label=${label} done=${done} total=${total} /></p>`;
}
