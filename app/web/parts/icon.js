import { html } from "../lib/ui.js";

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const FRAME = "M7 4h10a3 3 0 0 1 3 3v10a3 3 0 0 1-3 3H7a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z";

const PATHS = {
  add: "M12 5v14M5 12h14",
  alert: `${circle(12, 12, 9)}M12 7.5v5.5M12 16.4v.1`,
  bad: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  building: "M3 20h18M6 20V6l8-2v16M14 10l4 1.5V20M9.5 9v.1M9.5 12.5v.1M9.5 16v.1",
  calendar:
    "M6 5.5h12a2 2 0 0 1 2 2V18a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V7.5a2 2 0 0 1 2-2zM4 10.5h16M8.5 3.5v4M15.5 3.5v4",
  camera: `M5 7.5h2.5L9 5h6l1.5 2.5H19a2 2 0 0 1 2 2V17a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V9.5a2 2 0 0 1 2-2z${circle(12, 13, 3.2)}`,
  colors: `${circle(12, 8.5, 5)}${circle(8, 15, 5)}${circle(16, 15, 5)}`,
  copies:
    "M11 9h7a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2v-7a2 2 0 0 1 2-2zM5 15a2 2 0 0 1-1-2V6a2 2 0 0 1 2-2h7a2 2 0 0 1 2 1",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  edit: "M4 20l1-4.5L16 4.5 19.5 8l-11 11zM13.5 7l3.5 3.5",
  expand: "M14 5h5v5M10 19H5v-5M19 5l-5.5 5.5M5 19l5.5-5.5",
  filter: "M4 7h16M7 12h10M10 17h4",
  folder: "M3 7a2 2 0 0 1 2-2h4l2 2.5h8a2 2 0 0 1 2 2V17a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z",
  good: "M5 12.5l4.5 4.5L19 7.5",
  key: `${circle(8, 15, 4)}M11 12l8-8M16 7l3 3`,
  left: "M14.5 6l-6 6 6 6",
  picture: `${FRAME}M4 16l4.5-4.5 8.5 8.5M14 17l2.5-2.5L20 18${circle(15, 9, 1)}`,
  pulse: "M3 12h4l3-7 4 14 3-7h4",
  region: "M7 3v12a2 2 0 0 0 2 2h12M3 7h12a2 2 0 0 1 2 2v12",
  right: "M9.5 6l6 6-6 6",
  search: `${circle(11, 11, 6.5)}M16 16l4 4`,
  select: `${circle(12, 12, 8.5)}M8.2 12.3l2.6 2.6 5-5.3`,
  sliders: `M4 8h8M17 8h3M4 16h3M12 16h8${circle(14.5, 8, 2.5)}${circle(9.5, 16, 2.5)}`,
  sort: "M8 19V5M4.5 8.5L8 5l3.5 3.5M16 5v14M12.5 15.5L16 19l3.5-3.5",
  tag: "M4 4h7.5l8.5 8.5-7.5 7.5L4 11.5zM8.5 8.5v.1",
  trash: "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l.8 12.5h9.4l.8-12.5M10.2 11v5M13.8 11v5",
  undo: "M8.5 5L4 9.5 8.5 14M4 9.5h11a5 5 0 0 1 0 10h-4",
};
PATHS.close = PATHS.bad;

export function Icon({ name }) {
  return html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
}

/** A button with a label and maybe an icon. If it is `compact`, a narrow screen shows the icon alone. */
export function Button({ icon, kind = "", compact = false, children, ...rest }) {
  return html`
    <button type="button" class="button ${kind}" ...${rest}>
      ${icon && html`<${Icon} name=${icon} />`}<span class=${compact ? "spoken-if-narrow" : null}>${children}</span>
    </button>
  `;
}

/** A button that shows only an icon. */
export function IconButton({ icon, label, ...rest }) {
  return html`
    <button type="button" class="round" aria-label=${label} title=${label} ...${rest}><${Icon} name=${icon} /></button>
  `;
}
