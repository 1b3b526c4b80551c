// Calls to the server. Paths are relative, so the page also works behind a proxy's prefix.

import { withQuery } from "./address.js";
import { labelOf } from "./load-options.js";
import { askForToken, discard, token } from "./token.js";

const WRITES = [
  [/^v1\/jobs/, "Loading data"],
  [/^v1\/(teach|glossary|define)/, "Teaching"],
];

export const get = (path, parameters = {}) => call("GET", withQuery(path, parameters));
export const post = (path, body) => call("POST", path, JSON.stringify(body));

/**
 * Gives the reply's JSON, or a Blob with `responseType: "blob"`. Asks for a token while the server wants one,
 * unless `quiet`. The other options are `signal`, `timeout` in milliseconds, and `onprogress` of sending.
 *
 * An error has a `message` for the user and, if the server answered, its `status`, the `problem` with its
 * `type`, and `again`, which repeats the call.
 */
export async function call(method, path, body = null, options = {}) {
  const purpose = WRITES.find(([pattern]) => pattern.test(path))?.[1];
  const need = purpose ? "write" : "read";
  const reason = purpose ? `${purpose} needs the write token.` : "This graph needs a token to read.";
  for (;;) {
    const sent = token(need);
    const { status, response } = await send(method, path, body, sent, options);
    if (status >= 200 && status < 300) return response;
    if (status === 401 && !options.quiet && (await hasAnotherToken(need, sent, reason))) continue;
    const problem = await problemOf(response);
    const off = `${purpose} is turned off on this server. Whoever runs it can turn it on with a write token.`;
    const message = { 401: reason, 403: purpose && off }[status] ?? detailOf(problem, status);
    const again = () => call(method, path, body, options);
    throw Object.assign(new Error(message), { status, type: problem?.type, problem, again });
  }
}

/** A deletion that goes on while the tab closes. */
export function deleteOnLeaving(path) {
  const headers = { Authorization: `Bearer ${token("write")}` };
  fetch(path, { method: "DELETE", headers, keepalive: true }).catch(() => null);
}

/** Whether the same call may succeed later: the server was busy, or out of reach. */
export const isPassing = (error) => error.isUnanswered || error.status === 429 || error.status > 500;

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function hasAnotherToken(need, sent, reason) {
  if (token(need) !== sent) return true;
  return askForToken(need, discard(need, sent) ? `That token was not accepted. ${reason}` : reason);
}

/** A proxy's refusal is no JSON. */
const problemOf = (response) =>
  response instanceof Blob ? new Response(response).json().catch(() => null) : response;

function detailOf(problem, status) {
  if (problem?.parts) return problem.parts.map((part) => (part.name ? labelOf(part) : part)).join("");
  return problem?.detail ?? `The server answered with status ${status}.`;
}

// XMLHttpRequest, since fetch does not report the progress of an upload.
function send(method, path, body, bearer, { onprogress, signal, timeout = 0, responseType = "json" }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    signal?.addEventListener("abort", () => request.abort());
    request.open(method, path);
    Object.assign(request, { responseType, timeout });
    if (bearer) request.setRequestHeader("Authorization", `Bearer ${bearer}`);
    if (body) {
      request.setRequestHeader(
        "Content-Type",
        body instanceof Blob ? "application/octet-stream" : "application/json",
      );
    }
    if (onprogress) request.upload.onprogress = onprogress;
    request.onload = () => resolve(request);
    request.onabort = () => reject(signal?.reason ?? new Error("The request was stopped."));
    request.onerror = request.ontimeout = () => reject(unanswered());
    request.send(body);
  });
}

function unanswered() {
  const error = new Error("The server cannot be reached. Check that it runs, and try again.");
  return Object.assign(error, { isUnanswered: true });
}
