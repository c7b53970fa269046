// The loading, empty and error states.

import { html } from "../lib/ui.js";
import { Icon } from "./icon.js";

export function Notice({ icon, title, children, ...rest }) {
  return html`
    <section class="notice" ...${rest}>
      <span class="emblem"><${Icon} name=${icon} /></span>
      <h2>${title}</h2>
      ${children}
    </section>
  `;
}

export function Failure({ error, retry, children }) {
  return html`
    <${Notice} icon="alert" title="That did not work" role="alert">
      <p>${error.message}</p>
      <div class="actions"><button type="button" class="button" onClick=${retry}>Try again</button>${children}</div>
    <//>
  `;
}

/** An error beside what it concerns, which stays on show. */
export function Trouble({ error, retry }) {
  if (!error) return null;
  return html`
    <p class="trouble inline" role="alert">
      ${error.message} ${retry && html`<button type="button" class="link" onClick=${retry}>Try again</button>`}
    </p>
  `;
}

/** What `children(data)` draws, once a resource has its data. */
export function Loaded({ resource: { data, error, retry }, children }) {
  if (error) return html`<${Failure} error=${error} retry=${retry} />`;
  return data ? children(data) : html`<${Loading} />`;
}

export function Loading() {
  return html`
    <div class="cards loading" role="status" aria-label="Loading">
      ${Array.from({ length: 24 }, () => html`<div class="tile" />`)}
    </div>
  `;
}
