import { useRoute } from "./lib/route.js";
import { Service, useServiceState } from "./lib/service.js";
import { html, render, useEffect } from "./lib/ui.js";
import { useUploads } from "./lib/uploads.js";
import { Activity } from "./parts/activity.js";
import { DropZones } from "./parts/drop.js";
import { Header } from "./parts/header.js";
import { Failure, Loading } from "./parts/notice.js";
import { Classes } from "./views/classes.js";
import { Duplicates } from "./views/duplicates.js";
import { Library } from "./views/library.js";
import { Search } from "./views/search/search.js";
import { Unlock } from "./views/unlock.js";

const VIEWS = new Map([
  ["library", { View: Library, title: "Library" }],
  ["search", { View: Search, title: "Search" }],
  ["classes", { View: Classes, title: "Classes" }],
  ["duplicates", { View: Duplicates, title: "Duplicates" }],
]);

function App() {
  const { service, locked, error, refresh } = useServiceState();
  if (locked) return html`<main><${Unlock} /></main>`;
  if (service) return html`<${Service.Provider} value=${service}><${Shell} error=${error} /><//>`;
  return html`<main>${error ? html`<${Failure} error=${error} retry=${refresh} />` : html`<${Loading} />`}</main>`;
}

function Shell({ error }) {
  const { view, params } = useRoute();
  const uploads = useUploads();
  const { View, title } = VIEWS.get(view) ?? VIEWS.get("library");
  useEffect(() => {
    document.title = `${title} · Lookalike`;
  }, [title]);
  return html`
    <${Header} view=${view} words=${params.text} add=${uploads.add} />
    <${Activity} uploads=${uploads} error=${error} />
    <main><${View} params=${params} add=${uploads.add} /></main>
    <${DropZones} add=${uploads.add} />
  `;
}

render(html`<${App} />`, document.body);
