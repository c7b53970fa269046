// The service's own jobs, in words.

import { counted, dotted, number } from "./format.js";

const VERBS = {
  import: ["Adding", "Scanned"],
  backfill: ["Filling in", "Filled in"],
  index: ["Building", "Built"],
  duplicates: ["Comparing", "Compared"],
  sync: ["Following", "Followed"],
  model: ["Fetching", "Fetched"],
  backup: ["Backing up to", "Backed up to"],
  restore: ["Restoring", "Restored"],
  verify: ["Checking", "Checked"],
};
const OUTCOMES = { known: "already here" };
const IDLE_OUTCOMES = ["known", "unchanged", "skipped"];

export function jobTitle({ kind, state, subject }) {
  const [doing, did] = VERBS[kind] ?? ["Working on", "Finished"];
  return `${{ running: doing, done: did, stopped: `Stopped ${doing.toLowerCase()}` }[state]} ${subject}`;
}

/** Such as "12 added · 130 skipped (128 damaged, 2 too large)". */
export function jobSummary({ counts, reasons }) {
  const phrases = (tally) => Object.entries(tally).map(([name, count]) => `${number(count)} ${OUTCOMES[name] ?? name}`);
  const { skipped, ...others } = counts;
  const why = phrases(reasons).join(", ");
  return dotted([...phrases(others), skipped && `${number(skipped)} skipped${why && ` (${why})`}`]);
}

/** A job names only its first hundred failures. */
export const failuresTitle = (failures) =>
  failures.length < 100 ? `${counted(failures.length, "file")} failed` : "The first 100 that failed";

/** Whether a job that has ended brought any pictures, or took any away. */
export function changedTheLibrary({ kind, counts }) {
  return ["import", "sync"].includes(kind) && Object.keys(counts).some((name) => !IDLE_OUTCOMES.includes(name));
}
