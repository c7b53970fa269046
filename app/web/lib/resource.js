import { useLayoutEffect, useState } from "./ui.js";

/**
 * What `load(signal)` gives, loaded again whenever `inputs` change.
 * The last data stays until the next arrives, so nothing flickers; a load that is no longer wanted is aborted.
 */
export function useResource(load, inputs) {
  const [state, setState] = useState({});
  const [attempt, setAttempt] = useState(0);
  useLayoutEffect(() => {
    const controller = new AbortController();
    const settle = (outcome) => controller.signal.aborted || setState(outcome);
    load(controller.signal).then(
      (data) => settle({ data }),
      (error) => settle({ error }),
    );
    return () => controller.abort();
  }, [...inputs, attempt]);
  return { ...state, retry: () => setAttempt((count) => count + 1) };
}

/** An address for a Blob, freed when it is no longer shown. */
export function useBlobUrl(blob) {
  const [url, setUrl] = useState();
  useLayoutEffect(() => {
    const made = blob && URL.createObjectURL(blob);
    setUrl(made);
    return () => made && URL.revokeObjectURL(made);
  }, [blob]);
  return url;
}
