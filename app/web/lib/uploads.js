// Adding files. One whose bytes the library already has is named, and is not sent.

import { get, request } from "./api.js";
import { counted, number } from "./format.js";
import { amend, currentRoute } from "./route.js";
import { sha256 } from "./sha256.js";
import { finalError, tasks } from "./tasks.js";

const MOST_BYTES = 256 * 2 ** 20;
const SIDECAR = /(^|\/)(\.|@eaDir\/|__MACOSX\/|thumbs\.db$|desktop\.ini$)|\.(xmp|aae)$/i;

/** The uploads under way, by digest, so that two files with the same bytes take turns. */
const underWay = new Map();

const ADDING = {
  title: "Adding images",
  noun: "file",
  atOnce: 3, // A browser has six connections, and thumbnails need some.
  work: upload,
  summary: ({ added = 0, known, skipped }) => [
    `Added ${counted(added, "image")}`,
    known && `${number(known)} already here`,
    skipped && `${number(skipped)} skipped`,
  ],
  notesTitle: "Already here",
  unfinished: (files) =>
    `The page was closed with ${counted(files, "file")} still to add. Add them again: what is here already is skipped.`,
  ended: showTheNewest,
};

/** `files` are `{name, open}`. */
export const addFiles = (files) => tasks.start(ADDING, files);

async function upload({ name, open }) {
  if (SIDECAR.test(name)) return { outcome: "skipped" };
  const file = await open().catch(unreadable);
  if (/^(video|audio)\//.test(file.type)) return { outcome: "skipped" };
  if (!file.size) throw finalError("The file is empty.");
  if (file.size > MOST_BYTES) throw finalError(`The file is larger than ${MOST_BYTES / 2 ** 20} MB.`);
  const digest = await sha256(await file.arrayBuffer().catch(unreadable));
  const store = () => storeUnlessKnown(name, file, digest);
  const turn = underWay.get(digest)?.then(store, store) ?? store();
  underWay.set(digest, turn);
  return turn.finally(() => underWay.get(digest) === turn && underWay.delete(digest));
}

async function storeUnlessKnown(name, file, digest) {
  const { images } = await get("/images", { sha256: digest });
  const known = images.find((image) => !image.file.missing);
  if (known)
    return {
      outcome: "known",
      note: known.name === name ? "is in the library." : `is in the library as ${known.name}`,
    };
  await request("POST", "/images", { params: { name }, content: file, seconds: 60, insists: true });
  return { outcome: "added" };
}

function unreadable() {
  throw new Error("The browser cannot read it. It may have been moved or changed.");
}

/** The filters stay as they are. */
function showTheNewest({ added }) {
  const { view, params } = currentRoute();
  if (added && view === "library" && !params.view) amend({ order: "newest", at: null });
}
