import { useRoute } from "./lib/route.js";
import { Service, watcher } from "./lib/service.js";
import { useStore } from "./lib/store.js";
import { html, render, useEffect } from "./lib/ui.js";
import { Activity, Outage } from "./parts/activity.js";
import { DropZones } from "./parts/drop.js";
import { Header } from "./parts/header.js";
import { Loading } from "./parts/notice.js";
import { KnownTags } from "./parts/tags.js";
import { Classes } from "./views/classes/classes.js";
import { Duplicates } from "./views/duplicates/duplicates.js";
import { Library } from "./views/library/library.js";
import { Search } from "./views/search/search.js";
import { Status } from "./views/status/status.js";
import { Tags } from "./views/tags/tags.js";
import { Unlock } from "./views/unlock.js";

const VIEWS = new Map([
  ["library", { View: Library, title: "Library" }],
  ["search", { View: Search, title: "Search" }],
  ["tags", { View: Tags, title: "Tags" }],
  ["classes", { View: Classes, title: "Classes" }],
  ["duplicates", { View: Duplicates, title: "Duplicates" }],
  ["status", { View: Status, title: "Status" }],
]);

function App() {
  const { facts, isLocked } = useStore(watcher);
  if (isLocked) return html`<main><${Unlock} /></main>`;
  if (!facts) return html`<main><${Outage} /><${Loading} /></main>`;
  return html`<${Service.Provider} value=${facts}><${Shell} /><//>`;
}

function Shell() {
  const { view, params } = useRoute();
  const { View, title } = VIEWS.get(view) ?? VIEWS.get("library");
  useEffect(() => {
    document.title = `${title} · Lookalike`;
  }, [title]);
  return html`
    <${Header} view=${view} words=${params.text} />
    <${Activity} />
    <main><${View} params=${params} /></main>
    <${DropZones} />
    <${KnownTags} />
  `;
}

render(html`<${App} />`, document.body);
watcher.watch();
