// What every view knows about the service: its status, features and tags, and what the key may do.

import { get } from "./api.js";
import { createContext, useContext, useEffect, useMemo, useState, useWindowEvent } from "./ui.js";

const BUSY_POLL_MS = 1000;
const IDLE_POLL_MS = 5000;

export const Service = createContext();
export const useService = () => useContext(Service);
export const isRunning = (job) => job.state === "running";

export function useServiceState() {
  const [{ facts, error }, setState] = useState({});
  const [locked, setLocked] = useState(false);
  const [asked, setAsked] = useState(0);
  const refresh = () => setAsked((count) => count + 1);
  useWindowEvent("locked", () => setLocked(true));

  useEffect(() => {
    if (locked) return;
    const controller = new AbortController();
    watch(controller.signal, (news) => setState((state) => ({ ...state, ...news })));
    return () => controller.abort();
  }, [locked, asked]);

  const service = useMemo(() => facts && { ...facts, refresh }, [facts]);
  return { service, locked, error, refresh };
}

/** Poll the status, and read the rest again only when it has changed. */
async function watch(signal, report) {
  let known;
  while (!signal.aborted) {
    try {
      if (!known || !document.hidden) {
        const status = await get("/status", {}, signal);
        if (JSON.stringify(status) !== JSON.stringify(known)) {
          report({ facts: await gather(status, signal), error: null });
          known = status;
        }
      }
    } catch (error) {
      if (!signal.aborted) report({ error });
      known = null;
    }
    const busy = !known?.images || known.jobs.some(isRunning);
    await new Promise((resolve) => setTimeout(resolve, busy ? BUSY_POLL_MS : IDLE_POLL_MS));
  }
}

async function gather(status, signal) {
  const [{ features }, { tags }, access] = await Promise.all(
    ["/features", "/tags", "/access"].map((path) => get(path, {}, signal)),
  );
  return { status, tags, readOnly: access.read_only, features: features.map(withHue) };
}

/** Each feature keeps one colour everywhere, along a spectrum from violet to coral. */
function withHue(feature, index, features) {
  return { ...feature, hue: 295 - (285 * index) / Math.max(1, features.length - 1) };
}
