// The files of the next load. Each is sent once, as soon as it is chosen, and waits on the server.

import { withQuery } from "./address.js";
import { call, deleteOnLeaving, get } from "./api.js";
import { fill, h } from "./dom.js";
import { choice, fieldOf, select, ticked } from "./load-fields.js";
import { FILE_OPTIONS, FORMATS } from "./load-options.js";

const CHANGED = "It has changed since you chose it. Choose it again.";
const UNREADABLE = "It cannot be read. If it is a folder, open it and choose its files.";
const SELECTS = Object.entries(FILE_OPTIONS).filter(([, { choices }]) => choices);

const files = new Map();
const input = h("input", { type: "file", multiple: true, class: "unseen", onchange: () => add(input.files) });
const list = h("ul", { class: "files", "aria-label": "Chosen files" });
let sending = Promise.resolve();
let onchange;

/** `changed` is called when the files or their options have, with the names of those whose tables may go. */
export function fileChooser(changed) {
  onchange = changed;
  const about =
    "Or drop them here: Excel, CSV, JSON, a SQLite database or RDF. Tables that belong together are linked.";
  const button = h("label", { class: "button" }, "Choose files", input);
  return [h("div", { class: "drop" }, button, h("span", { class: "hint" }, about)), list];
}

export const chooseFiles = () => input.click();
export const fileNames = () => [...files.keys()];

/** The files as a job takes them. Null until the server has them all. */
export function stagedFiles() {
  const all = [...files.values()];
  return all.length && all.every(({ id }) => id) ? all.map((each) => each.asChosen()) : null;
}

export function add(chosen) {
  for (const file of [...chosen]) {
    if (!files.has(file.name)) files.set(file.name, new ChosenFile(file.name));
    files.get(file.name).send(file);
  }
  input.value = ""; // or choosing a mended file again would go unnoticed
  onchange([]);
}

export function removeAll() {
  for (const file of files.values()) file.remove();
}

export function showHowRead(previews) {
  for (const preview of previews) files.get(preview.file)?.showHowRead(preview);
}

/** The server has a copy, so a file that was saved since must be chosen again. Gives whether there is one. */
export async function noticeChanges() {
  const found = await Promise.all([...files.values()].map((file) => file.noticeChange()));
  if (found.includes(true)) onchange([]);
  return found.includes(true);
}

export const focusOnFault = () => list.querySelector(".fault button")?.focus();

addEventListener("pagehide", ({ persisted }) => {
  for (const { id } of files.values()) if (id && !persisted) deleteOnLeaving(`v1/jobs/files/${id}`);
});

class ChosenFile {
  id = null;
  #file;
  #sending;
  #state = h("span");
  #sheets = h("fieldset", { class: "ticks", hidden: true, onchange: (event) => this.#chooseSheets(event) });
  #chosenSheets = [];
  #selects = {};

  constructor(name) {
    this.name = name;
    const remove = () => (this.remove(), input.focus(), onchange([name]));
    this.element = h(
      "li",
      null,
      h(
        "div",
        { class: "row" },
        h("span", null, h("strong", { dir: "auto" }, name), " ", this.#state),
        h(
          "button",
          { class: "quiet", type: "button", "aria-label": `Remove ${name}`, onclick: remove },
          "Remove",
        ),
      ),
      h("details", null, h("summary", null, "How to read it"), this.#fields()),
    );
    list.append(this.element);
  }

  send(file) {
    this.#discard();
    [this.#file, this.#sending] = [file, new AbortController()];
    const { signal } = this.#sending;
    this.#show("Waiting to be sent");
    sending = sending.then(() => this.#stage(signal)).catch((error) => signal.aborted || this.#failed(error));
  }

  asChosen() {
    const options = Object.entries(this.#selects).map(([name, { value }]) => [name, value || null]);
    return { id: this.id, sheets: this.#chosenSheets, ...Object.fromEntries(options) };
  }

  showHowRead({ format, sheets, skipped_sheets: skipped }) {
    if (this.id) this.#show([size(this.#file.size), FORMATS[format] ?? format].filter(Boolean).join(" · "));
    const shown = [...this.#sheets.elements].map(({ value }) => value);
    if (this.#chosenSheets.length && (!sheets.length || String(shown) === String(sheets))) return;
    const box = (value) => choice({ value, checked: !skipped.includes(value) }, value);
    fill(this.#sheets, h("legend", null, FILE_OPTIONS.sheet.label), sheets.map(box)).hidden = !sheets.length;
    // The file was chosen again, and has other sheets now.
    if (this.#chosenSheets.splice(0).length) onchange([this.name]);
  }

  async noticeChange() {
    const file = this.#file;
    if (!this.id || (await isReadable(file)) || file !== this.#file) return false;
    this.#discard();
    this.#showFault(CHANGED, "Choose again", chooseFiles);
    return true;
  }

  remove() {
    this.#discard();
    this.element.remove();
    files.delete(this.name);
  }

  async #stage(signal) {
    // A missing token is found out here, before a large file has been sent in vain.
    await get("v1/jobs");
    const onprogress = ({ loaded, total }) =>
      this.#show([
        "Sending ",
        h("progress", { value: loaded / total || 0, "aria-label": `Sending ${this.name}` }),
      ]);
    const path = withQuery("v1/jobs/files", { filename: this.name });
    this.id = (await call("POST", path, this.#file, { onprogress, signal })).id;
    this.#show(size(this.#file.size));
    onchange([]);
  }

  /** A browser reports a file that it cannot read as a fault of the network. */
  async #failed(error) {
    if (!(await isReadable(this.#file))) this.#showFault(UNREADABLE, "Choose again", chooseFiles);
    else if (error.status === 422) this.#showFault(error.message, "Choose again", chooseFiles);
    else this.#showFault(error.message, "Send again", () => add([this.#file]));
  }

  #discard() {
    this.#sending?.abort();
    // One that cannot be deleted now goes when it is old.
    if (this.id) call("DELETE", `v1/jobs/files/${this.id}`, null, { quiet: true }).catch(() => null);
    this.id = null;
  }

  #show(content) {
    fill(this.#state, h("span", { class: "hint" }, content));
  }

  #showFault(message, action, onclick) {
    const button = h("button", { class: "option", type: "button", onclick }, action);
    fill(this.#state, h("span", { class: "fault", role: "alert" }, message, " ", button));
  }

  #fields() {
    const field = ([name, { label, choices, unset = "Automatic", reshapes }]) => {
      const changed = () => onchange(reshapes ? [this.name] : []);
      this.#selects[name] = select({ onchange: changed }, { "": unset, ...choices });
      return h("label", { class: "field", ...fieldOf(name, this.name) }, label, this.#selects[name]);
    };
    const toAll = h(
      "button",
      { class: "quiet to-all", type: "button", onclick: () => this.#copyToAll() },
      "Use these for all the files",
    );
    return [
      h("div", { class: "fields" }, SELECTS.map(field)),
      h("div", fieldOf("sheet", this.name), this.#sheets),
      toAll,
    ];
  }

  #chooseSheets({ target }) {
    // To the server, no sheet means all of them.
    if (!ticked(this.#sheets).length) target.checked = true;
    this.#chosenSheets = ticked(this.#sheets);
    onchange([this.name]);
  }

  #copyToAll() {
    for (const file of files.values()) {
      for (const [name] of SELECTS) file.#selects[name].value = this.#selects[name].value;
    }
    onchange([]);
  }
}

const isReadable = (file) =>
  file
    .slice(0, 1)
    .arrayBuffer()
    .then(
      () => true,
      () => false,
    );

function size(bytes) {
  const step = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 3);
  return `${(bytes / 1000 ** step).toLocaleString("en", { maximumSignificantDigits: 3 })} ${["bytes", "kB", "MB", "GB"][step]}`;
}
