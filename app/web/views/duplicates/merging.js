// Merging groups of copies, one or all.

import { imagesById, request } from "../../lib/api.js";
import { change } from "../../lib/changes.js";
import { counted, number, sum } from "../../lib/format.js";
import { finalError, tasks } from "../../lib/tasks.js";
import { html } from "../../lib/ui.js";
import { Confirm } from "../../parts/confirm.js";
import { FateOfFiles } from "../../parts/remove.js";

/** The service may wait that long for the proofs of pictures that have just come. */
const PROOF_SECONDS = 60;

export const listGroups = (params, signal) => request("GET", "/duplicates", { params, signal, seconds: PROOF_SECONDS });

/** The ids of a group's members. A huge group lists only its first, which may not include its keeper. */
export const memberIds = ({ keep, ids }) => [...new Set([keep, ...ids])];

export async function everyGroup(signal) {
  const groups = [];
  let cursor;
  do {
    const page = await listGroups({ cursor, limit: 1000 }, signal);
    groups.push(...page.groups);
    cursor = page.next_cursor;
  } while (cursor);
  return groups;
}

/** The metadata fields on which the members disagree. A merge keeps only one value of each. */
function conflicts(members) {
  const values = new Map();
  for (const [field, value] of members.flatMap(({ metadata }) => Object.entries(metadata))) {
    values.set(field, (values.get(field) ?? new Set()).add(JSON.stringify(value)));
  }
  return [...values].filter(([, each]) => each.size > 1).map(([field]) => field);
}

const merge = (send, keeper, spares) =>
  send("POST", "/images/merge", { content: { keep: keeper.id, remove: spares.map(({ id }) => id) }, seconds: 60 });

const MERGING = {
  title: "Merging duplicates",
  noun: "group",
  atOnce: 1,
  async work(group) {
    const members = await imagesById(memberIds(group));
    const keeper = members.find(({ id }) => id === group.keep);
    const spares = members.filter((image) => image !== keeper);
    group.name = (keeper ?? members[0])?.name ?? "A group";
    if (!keeper) throw finalError("The copy to keep is no longer in the library.");
    const disputed = conflicts(members);
    if (disputed.length)
      return { outcome: "skipped", note: `has copies that differ in ${disputed.join(", ")}. Merge it alone.` };
    if (spares.length) await merge(request, keeper, spares);
    return { outcome: "merged" };
  },
  summary: ({ merged = 0, skipped }) => [`Merged ${counted(merged, "group")}`, skipped && `${number(skipped)} skipped`],
  notesTitle: "Skipped",
  unfinished: (groups) => `The page was closed with ${counted(groups, "group")} still to merge.`,
};

export function ConfirmMerge({ keeper, spares, close }) {
  const disputed = conflicts([keeper, ...spares]);
  return html`
    <${Confirm} title="Keep one, and remove ${number(spares.length)}?" action="Merge" isGrave close=${close}
      act=${() => merge(change, keeper, spares)}>
      <p><b>${keeper.name}</b> stays, and takes over the tags and metadata of the others.</p>
      ${disputed.length > 0 && html`<p>The copies differ in <b>${disputed.join(", ")}</b>. Where the kept one has a value, that stays.</p>`}
      <${FateOfFiles} images=${spares} />
    <//>
  `;
}

/** Only the `groups` that were on show when the question was put are merged. */
export function ConfirmMergeAll({ groups, close }) {
  const spares = sum(groups.map((group) => memberIds(group).length - 1));
  return html`
    <${Confirm} title="Merge ${counted(groups.length, "group")}?" action="Merge all" isGrave close=${close}
      act=${() => tasks.start(MERGING, groups)}>
      <p>
        Each keeps its chosen copy, which takes over the tags and metadata. That removes ${counted(spares, "image")} from the library. A group whose metadata disagree is skipped and named.
      </p>
      <p>Spare files stored by Lookalike will be <b>deleted</b>. This cannot be undone.</p>
      <p>Spare files in your folders will <b>stay on disk</b>. To move them away instead, cancel and run:</p>
      <code>lookalike duplicates --move-to DIR</code>
    <//>
  `;
}
