// All that a view shows is named after the # of the URL, so a link reproduces it and no proxy logs it.

export function address(view, parameters = {}) {
  return `#${withQuery(view, parameters)}`;
}

export function currentAddress(url = location.href) {
  const [, view, query] = new URL(url).hash.match(/^#?([^?]*)\??(.*)$/s);
  return { view, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** Opens an address, or shows it afresh if it is open already. No keystroke can come in between. */
export function go(hash) {
  const oldURL = location.href;
  if (location.hash !== hash) history.pushState(null, "", hash);
  dispatchEvent(new HashChangeEvent("hashchange", { oldURL }));
}

/** Goes to the same view with some other parameters. */
export function change(changes) {
  const { view, parameters } = currentAddress();
  const next = address(view, { ...parameters, ...changes });
  if (next !== address(view, parameters)) go(next);
}

/** Leaves out parameters that are empty. */
export function withQuery(path, parameters) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)));
  return query ? `${path}?${query}` : path;
}

/** A link may have been cut off or mistyped. */
export const wholeNumber = (text) => (/^\d{1,9}$/.test(text) ? Number(text) : 0);
