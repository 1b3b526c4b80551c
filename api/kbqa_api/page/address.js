// All that a view shows is named after the # of the URL, so a link reproduces it and no proxy logs it.

export function address(view, parameters = {}) {
  return `#${withQuery(view, parameters)}`;
}

export function currentAddress() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { view, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** Opens an address, or shows it afresh if it is open already. */
export function go(hash) {
  if (location.hash === hash) dispatchEvent(new Event("hashchange"));
  else location.hash = hash;
}

/** Leaves out parameters that are empty. */
export function withQuery(path, parameters) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)));
  return query ? `${path}?${query}` : path;
}
