// Calls to the server. Paths are relative, so the page also works behind a proxy's prefix.

import { withQuery } from "./address.js";
import { askForToken, token } from "./token.js";

export const get = (path, parameters = {}) => call("GET", withQuery(path, parameters));
export const post = (path, body) => call("POST", path, JSON.stringify(body));

/** Gives the reply's JSON, or throws the server's own message. Asks for a token while the server wants one. */
export async function call(method, path, body = null, options = {}) {
  for (;;) {
    const sent = token();
    const { status, response } = await send(method, path, body, sent, options);
    if (status >= 200 && status < 300) return response;
    const message = response?.detail ?? `The server answered with status ${status}.`;
    const again = status === 401 && (token() !== sent || (await askForToken(tokenReason(path, sent))));
    if (!again) throw Object.assign(new Error(message), { status });
  }
}

function tokenReason(path, sent) {
  const need = path.startsWith("v1/jobs")
    ? "Uploading needs the write token."
    : "This graph needs a token to read.";
  return sent ? `That token was not accepted. ${need}` : need;
}

// XMLHttpRequest, since fetch does not report the progress of an upload.
function send(method, path, body, bearer, { onprogress, signal }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    signal?.addEventListener("abort", () => request.abort());
    request.open(method, path);
    request.responseType = "json";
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
    request.onerror = () =>
      reject(new Error("The server cannot be reached. Check that it runs, and try again."));
    request.send(body);
  });
}
