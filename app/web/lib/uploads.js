// The queue of files being added.

import { request } from "./api.js";
import { currentRoute, go, href } from "./route.js";
import { useService } from "./service.js";
import { useRef, useState } from "./ui.js";

const AT_ONCE = 3; // a browser has six connections, and thumbnails need some
const NOTHING = { total: 0, done: 0, added: 0, known: 0, skipped: 0, failures: [] };

export function useUploads() {
  const { refresh, status } = useService();
  const [progress, setProgress] = useState(NOTHING);
  const queue = useRef(Promise.resolve());

  function count(name, { outcome, reason }) {
    setProgress((so) => ({
      ...so,
      done: so.done + 1,
      ...(outcome ? { [outcome]: so[outcome] + 1 } : { failures: [...so.failures, { name, reason }] }),
    }));
  }

  async function addAll(files) {
    const waiting = files.values();
    const work = async () => {
      for (const file of waiting) count(file.name, await upload(file));
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    refresh();
    const { view, params } = currentRoute();
    if (status.images && view === "library" && !params.view) go(href("library", { order: "newest" }));
  }

  function add(files) {
    setProgress((so) =>
      so.done === so.total ? { ...NOTHING, total: files.length } : { ...so, total: so.total + files.length },
    );
    queue.current = queue.current.then(() => addAll(files));
  }

  return { progress, add, dismiss: () => setProgress(NOTHING) };
}

async function upload({ name, open }) {
  try {
    const file = await open();
    if (/(^|\/)\./.test(name) || /^(video|audio)\//.test(file.type)) return { outcome: "skipped" };
    const { status } = await request("POST", "/images", { params: { name }, body: file });
    return { outcome: status === 201 ? "added" : "known" };
  } catch (error) {
    return { reason: error.message };
  }
}
