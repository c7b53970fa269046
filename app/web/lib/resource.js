import { useService } from "./service.js";
import { oneAtATime } from "./store.js";
import { useLayoutEffect, useMemo, useRef, useState } from "./ui.js";

/**
 * `{data, error, retry, isCurrent}` for what `load(signal)` gives. The last data stays until the next arrives,
 * so nothing flickers; `isCurrent` says whether it belongs to these `inputs`.
 * New inputs abort a load. A new `version` lets it end, and then loads again.
 */
export function useResource(load, inputs, version) {
  const [state, setState] = useState({});
  const latest = useRef();
  latest.current = load;
  const controller = useMemo(() => new AbortController(), inputs);
  const retry = useMemo(() => {
    const { signal } = controller;
    const settle = (outcome) => signal.aborted || setState({ ...outcome, controller });
    return oneAtATime(async () => {
      try {
        if (!signal.aborted) settle({ data: await latest.current(signal) });
      } catch (error) {
        settle({ error });
      }
    });
  }, [controller]);
  useLayoutEffect(() => void retry(), [retry, version]);
  useLayoutEffect(() => () => controller.abort(), [controller]);
  return { data: state.data, error: state.error, retry, isCurrent: state.controller === controller };
}

/** A resource that follows the collection. */
export const useLive = (load, inputs) => useResource(load, inputs, useService().version);

/** A resource that follows the collection, but holds still while pictures pour in. */
export const useSettled = (load, inputs) => useResource(load, inputs, useService().settled);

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

/** `run(work)` for a button or a form, with whether it `isBusy`, and its `error`. It resolves to whether all went well. */
export function useAction() {
  const [{ isBusy, error }, setState] = useState({});
  async function run(work) {
    setState({ isBusy: true });
    try {
      await work();
      setState({});
      return true;
    } catch (failure) {
      setState({ error: failure });
      return false;
    }
  }
  return { run, isBusy, error };
}
