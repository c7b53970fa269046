// The address holds the state, as `#/view?name=value`. A fragment never reaches a server's log.

import { queryString } from "./api.js";
import { useState, useWindowEvent } from "./ui.js";

export function currentRoute() {
  const [view, query] = location.hash.slice(2).split("?");
  return { view: view || "library", params: Object.fromEntries(new URLSearchParams(query)) };
}

export function useRoute() {
  const [route, setRoute] = useState(currentRoute);
  useWindowEvent("hashchange", () => setRoute(currentRoute()));
  return route;
}

export const href = (view, params = {}) => `#/${view}${queryString(params)}`;

/** The present address with some parameters changed. `null` removes one. */
export function hrefWith(changes) {
  const { view, params } = currentRoute();
  return href(view, { ...params, ...changes });
}

/** Move on, so that Back returns here. */
export function go(address, state = null) {
  history.pushState(state, "", address);
  dispatchEvent(new Event("hashchange"));
}

/** Change parameters with no new step in the history. */
export function amend(changes) {
  history.replaceState(history.state, "", hrefWith(changes));
  dispatchEvent(new Event("hashchange"));
}
