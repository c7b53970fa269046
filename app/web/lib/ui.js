// The one door to the vendored libraries.

import { useLayoutEffect, useMemo, useRef, useState } from "../vendor/hooks.js";
import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

export { useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from "../vendor/hooks.js";
export { createContext, render } from "../vendor/preact.js";

export const html = htm.bind(h);

/** A component that is drawn again only when one of its props has changed. */
export function memo(Component) {
  return (props) => useMemo(() => h(Component, props), Object.values(props));
}

/** The size of an element's content, in pixels. */
export function useSize(element) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => setSize(contentRect));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return size;
}

/** The ref of a `<dialog>` that is open for as long as the component lives. */
export function useModal() {
  const dialog = useRef();
  useLayoutEffect(() => {
    const { current } = dialog;
    current.showModal();
    return () => current.close(); // This gives the focus back.
  }, []);
  return dialog;
}

/** Listen on the window for as long as the component lives. */
export function useWindowEvent(type, listener) {
  const latest = useRef();
  latest.current = listener;
  useLayoutEffect(() => {
    const forward = (event) => latest.current(event);
    addEventListener(type, forward);
    return () => removeEventListener(type, forward);
  }, [type]);
}
