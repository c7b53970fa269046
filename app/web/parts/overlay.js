// What a feature saw in a picture, and what the colours mean.

import { get } from "../lib/api.js";
import { useBlobUrl, useResource } from "../lib/resource.js";
import { html } from "../lib/ui.js";

const LEGENDS = {
  histogram: { about: "The grey levels that were counted." },
  palette: { about: "The picture, faded to black where it counts for little." },
  color_histogram: { about: "The pixels, sorted by hue from left to right and by value from top to bottom." },
  water_filling: {
    about: "Each set of edges, by the time that water takes to fill it.",
    colors: {
      "1–15": "#5566e8",
      "16–31": "#a855f7",
      "32–63": "#ec4899",
      "64–127": "#ff6b4a",
      "128–255": "#fbb034",
      "256 or more": "#fef08a",
    },
  },
  keypoints: {
    about: "The spots by which matches are found.",
    colors: { "Bright spot": "#ffc247", "Dark spot": "#5ac8fa" },
  },
  structure: {
    about: "Straight lines, by the group that they belong to.",
    colors: {
      "U junction": "#ff5470",
      "L junction": "#fde047",
      "Significant parallels": "#4ade80",
      "Other parallels": "#38bdf8",
      "Other lines": "#cbd5e1",
    },
  },
};

/** `{url, error}` of one feature's overlay. It is fetched, since only a fetch can carry the key. */
export function useOverlay(id, name) {
  const path = name && `/images/${id}/overlay/${encodeURIComponent(name)}`;
  const { data, error } = useResource(async (signal) => path && { path, blob: await get(path, {}, signal) }, [path]);
  return { url: useBlobUrl(path && data?.path === path ? data.blob : null), error };
}

export function Legend({ name }) {
  if (!Object.hasOwn(LEGENDS, name)) return null;
  const { about, colors = {} } = LEGENDS[name];
  const entry = ([meaning, background]) => html`<li><i style=${{ background }} />${meaning}</li>`;
  return html`
    <p class="quiet">${about}</p>
    <ul class="legend" aria-label="Legend">${Object.entries(colors).map(entry)}</ul>
  `;
}
