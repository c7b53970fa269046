export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (fraction) => `${Math.round(fraction * 100)}%`;
export const date = (moment) => new Date(moment).toLocaleDateString("en-GB", { dateStyle: "medium" });
export const dateAndTime = (moment) =>
  new Date(moment).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** The API's `a:2,b:1`, to an object and back. */
export function parseShares(text) {
  const pairs = text.split(",").map((item) => item.split(":"));
  return Object.fromEntries(pairs.map(([name, share = 1]) => [name, Number(share)]));
}

export function formatShares(shares) {
  return Object.entries(shares)
    .map((pair) => pair.join(":"))
    .join(",");
}

export function fileSize(bytes) {
  const power = clamp(Math.floor(Math.log10(bytes) / 3), 0, 4);
  const value = bytes / 1000 ** power;
  return `${value.toFixed(power && value < 10 ? 1 : 0)}\u00a0${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

/** Those of the parts that say anything, on one line. */
export const dotted = (parts) => parts.filter(Boolean).join(" · ");

/** The API's estimate of how many relevant pictures are still unfound. */
export const stillToFind = (remaining) =>
  remaining < 0.5 ? "Probably none remain to be found" : `About ${number(Math.round(remaining))} more to find`;
