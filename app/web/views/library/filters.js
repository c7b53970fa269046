// Narrowing the library: by words, and by folder, date, camera and tag.

import { get } from "../../lib/api.js";
import { number } from "../../lib/format.js";
import { useSettled } from "../../lib/resource.js";
import { amend, go, hrefWith } from "../../lib/route.js";
import { useService } from "../../lib/service.js";
import { html, useLayoutEffect, useRef } from "../../lib/ui.js";
import { Icon } from "../../parts/icon.js";
import { Select } from "../../parts/select.js";
import { withCount } from "../../parts/tags.js";

const TYPING_PAUSE_MS = 200;
const VALUES_LISTED = 500;
/** The field that each of the address's filters is a condition on. */
const FIELDS = { folder: "file.folder", date: "file.taken_at", camera: "file.camera", missing: "file.missing" };
const FILTERS = ["contains", "tag", ...Object.keys(FIELDS)];
const FACETS = [
  {
    name: "folder",
    icon: "folder",
    none: "All folders",
    options: (others, signal) => values("file.folder", others, signal),
  },
  { name: "date", icon: "calendar", none: "Any date", options: periods, needsFullKey: true },
  {
    name: "camera",
    icon: "camera",
    none: "All cameras",
    options: (others, signal) => values("file.camera", others, signal),
    needsFullKey: true,
  },
  { name: "tag", icon: "tag", none: "All tags", options: (others, signal) => values("tags", others, signal) },
];

export const isFiltered = (params) => FILTERS.some((name) => params[name]);
export const withoutFilters = () => hrefWith({ ...Object.fromEntries(FILTERS.map((name) => [name, null])), at: null });

/** The address's filters, as the API takes them. */
export function apiFilters(params) {
  const given = Object.keys(FIELDS).filter((name) => params[name]);
  return { contains: params.contains, tag: params.tag, where: given.map((name) => `${FIELDS[name]}=${params[name]}`) };
}

export function Filters({ params }) {
  const { readOnly } = useService();
  const facets = FACETS.filter((facet) => !(readOnly && facet.needsFullKey));
  return html`
    <div class="filters" role="group" aria-label="Filters">
      <${Contains} text=${params.contains} label=${readOnly ? "Name or tag" : "Name, caption or keyword"} />
      ${facets.map((facet) => html`<${Facet} key=${facet.name} ...${facet} params=${params} />`)}
      ${params.missing && html`<span class="badge">Missing files</span>`}
      ${isFiltered(params) && html`<a class="link" href=${withoutFilters()}>Clear</a>`}
    </div>
  `;
}

function Contains({ text = "", label }) {
  const field = useRef();
  const timer = useRef();
  useLayoutEffect(() => {
    if (!timer.current && field.current.value.trim() !== text) field.current.value = text;
  }, [text]);
  useLayoutEffect(() => () => clearTimeout(timer.current), []);
  function onInput() {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      timer.current = null;
      amend({ contains: field.current.value.trim(), at: null });
    }, TYPING_PAUSE_MS);
  }
  return html`
    <label class="finder">
      <${Icon} name="filter" />
      <input type="search" ref=${field} aria-label=${label} placeholder=${label} maxlength="1000" onInput=${onInput} />
    </label>
  `;
}

/** Its counts are those under all the other filters, so that each tells what choosing it would show. */
function Facet({ name, icon, none, options, params }) {
  const others = apiFilters({ ...params, [name]: null });
  const { data = [] } = useSettled(
    (signal) => options(others, signal, params[name]),
    [JSON.stringify(others), params[name]],
  );
  return html`
    <${Select} label="Filter by ${name}" icon=${icon} none=${none} options=${data} value=${params[name]}
      change=${(value) => go(hrefWith({ [name]: value, at: null }))} />
  `;
}

async function values(field, filters, signal) {
  const { facets } = await get("/facets", { ...filters, field, limit: VALUES_LISTED }, signal);
  // A condition cannot name a value with a bar in it, or with a space at either end. Words find those.
  const canBeAsked = ({ value }) => field === "tags" || (value && value === value.trim() && !value.includes("|"));
  const byName = (a, b) => a.value.localeCompare(b.value, "en", { numeric: true });
  return facets[field]
    .filter(canBeAsked)
    .sort(byName)
    .map(({ value, count }) => withCount(value, count));
}

/** The years that have photos, with the months of the chosen one. */
async function periods(filters, signal, chosen) {
  const year = chosen?.slice(0, 4);
  const [years, months] = await Promise.all([
    countBack(filters, "file.taken_at<=9999", "YYYY".length, signal),
    year ? countBack(filters, `file.taken_at=${year}`, "YYYY-MM".length, signal) : [],
  ]);
  const monthName = (month) => new Date(`${month}-15`).toLocaleDateString("en-GB", { month: "long", year: "numeric" });
  const monthOptions = months.map(([month, count]) => [month, `${monthName(month)} (${number(count)})`]);
  return years.flatMap(([each, count]) => [withCount(each, count), ...(each === year ? monthOptions : [])]);
}

/** Each `[period, count]` within a condition. One request finds the newest photo that is left, and so the next period. */
async function countBack(filters, within, periodLength, signal) {
  const counted = [];
  for (;;) {
    const later = counted.at(-1);
    const where = [...filters.where, within, later && `file.taken_at<${later[0]}`];
    const { images, total } = await get("/images", { ...filters, where, order: "taken", limit: 1 }, signal);
    if (later) later[1] -= total;
    if (!images[0]?.file.taken_at) return counted;
    counted.push([images[0].file.taken_at.slice(0, periodLength), total]);
  }
}
