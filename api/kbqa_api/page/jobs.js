// Starts, follows and cancels jobs. Only the server says how one has ended, so a lost call is made again.

import { call, isPassing, pause } from "./api.js";

const POLL_MILLISECONDS = 300;
const RETRY_MILLISECONDS = 1000;
const TIMEOUT = { timeout: 30_000 };

/** The page names a job itself, so that it can cancel one whose request is still on its way. */
export function newId() {
  const bytes = [...crypto.getRandomValues(new Uint8Array(8))];
  return bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

export class Job {
  isCancelling = false;
  /** The last error of a call that is being repeated. */
  trouble = null;
  progress = null;
  #hasEnded = false;
  #starting = null;
  #mayRead = true;
  #cancelled = Promise.withResolvers();

  /** `onchange` is called when any of the above has changed. */
  constructor(id, onchange = () => null) {
    Object.assign(this, { id, onchange, path: `v1/jobs/${id}` });
  }

  /** Gives the job's last state. With a `request` it is started first. */
  async outcome(request = null) {
    try {
      this.#starting = request && this.#start(request);
      await Promise.race([this.#starting, this.#cancelled.promise]);
      for (;;) {
        const state = await this.#persist(() => this.#look());
        if (state?.status !== "running") return state;
        this.progress = state.progress;
        this.onchange();
        await pause(POLL_MILLISECONDS);
      }
    } finally {
      this.#hasEnded = true;
    }
  }

  /** Also stops a job that has not started yet. Throws if the server will not take the request. */
  async cancel() {
    this.isCancelling = true;
    this.onchange();
    try {
      await this.#persist(() => call("DELETE", `${this.path}?early=true`, null, TIMEOUT));
    } catch (error) {
      // 409 is for a job that has ended, which `outcome` tells.
      this.isCancelling = error.status === 409;
      if (!this.isCancelling) throw error;
    }
    this.#cancelled.resolve();
  }

  /** For a preview that nobody waits for any more. It changes nothing, so no outcome has to be known. */
  abandon() {
    this.#hasEnded = true;
    this.#starting?.then(() => call("DELETE", this.path, null, { quiet: true })).catch(() => null);
  }

  #start(request) {
    return this.#persist(async () => {
      while (this.isCancelling && !this.#hasEnded) await pause(POLL_MILLISECONDS);
      return this.#hasEnded || call("PUT", this.path, JSON.stringify(request), TIMEOUT);
    });
  }

  /** Without the write token there is only the summary that any reader gets. */
  async #look() {
    if (!this.#mayRead) {
      const { job } = await call("GET", "v1/status", null, TIMEOUT);
      if (job?.id === this.id && job.status === "running") return job;
      return this.#read().catch(() => (job?.id === this.id ? job : { status: "unknown" }));
    }
    return this.#read().catch((error) => {
      if (error.status === 404) return { status: "unknown" };
      if (error.status !== 401) throw error;
      this.#mayRead = false;
      return this.#look();
    });
  }

  #read = () => call("GET", this.path, null, { ...TIMEOUT, quiet: true });

  async #persist(attempt) {
    while (!this.#hasEnded) {
      try {
        const result = await attempt();
        this.trouble = null;
        return result;
      } catch (error) {
        if (!isPassing(error)) throw error;
        this.trouble = error;
        this.onchange();
        await pause(RETRY_MILLISECONDS);
      }
    }
  }
}
