// Work that the user waits for and can cancel: finding a minibrot, checking pixels, opening and saving.

import { useColours } from "./colours.js";
import { placeIn } from "./history.js";
import { $, complain, dismiss, grouped, note, scientific, withdraw } from "./messages.js";

const MAX_PASTED = 4 * 2 ** 20; // characters, as in _tab.py
const QUIET_MS = 150; // before work is shown as under way

export class Actions {
  #connection;
  #viewer;
  #start;
  #running = null;
  #verdict = null; // the text of the last check's result

  constructor(connection, viewer, start) {
    this.#connection = connection;
    this.#viewer = viewer;
    this.#start = start;
    // What was found for one view must not take the user away from another, or be said of it.
    viewer.addEventListener("leaving", ({ detail: elsewhere }) => {
      this.cancel("check", elsewhere && "find", elsewhere && "unshear");
      withdraw(this.#verdict);
    });
    addEventListener("beforeunload", (event) => this.isSaving && event.preventDefault());
  }

  get isSaving() {
    return this.#running?.type === "save";
  }

  /** Cancels the running work, but only if it has one of `types` when any are given. Returns whether it did. */
  cancel(...types) {
    if (!this.#running || (types.length && !types.includes(this.#running.type))) return false;
    this.#connection.ask({ type: "cancel" });
    this.#running.end(null);
    return true;
  }

  /** Goes `depth` of the way to the minibrot at `point`, which is in window heights from the centre. */
  async find(point, depth) {
    const view = await this.#viewer.settled();
    const [right, down] = [point.x * view.height, point.y * view.height];
    const found = await this.#run("Finding a minibrot", { type: "find", ...view, right, down, depth });
    if (!found) return;
    const { re, im, zoom, limit, stretch, stretch_angle } = found.place;
    this.#viewer.edit({ re, im, zoom, stretch, stretch_angle, ...this.#viewer.withLimit(limit) }, {});
    const what = `minibrot of period ${grouped(found.period)}`;
    note(depth < 1 ? `This is ${Math.round(100 * depth)}% of the way to a ${what}.` : `Found a ${what}.`);
  }

  async unshear() {
    const found = await this.#run("Undoing the shear", { type: "unshear", ...(await this.#viewer.settled()) });
    if (!found) return;
    const { stretch, stretch_angle } = found.place;
    this.#viewer.edit({ stretch, stretch_angle }, {});
    note(stretch > 1 ? `The view is stretched ${Number(stretch.toPrecision(3))} times.` : "There is no shear here.");
  }

  async check(pixels) {
    const verdict = await this.#run("Checking pixels", {
      type: "check",
      ...(await this.#viewer.settled()),
      pixels,
    });
    if (!verdict) return;
    const { agree, ill_conditioned: ill, wrong } = verdict;
    const total = agree + ill + wrong.length;
    const are = (count) => `${grouped(count)} ${count === 1 ? "is" : "are"}`;
    const lines = [
      agree < total
        ? `Of ${grouped(total)} pixels, ${are(agree)} right${wrong.length ? ` and ${are(wrong.length)} wrong` : ""}.`
        : total > 1
          ? `All ${grouped(total)} pixels are right.`
          : "The pixel is right.",
      ...(ill ? [`${are(ill)} too chaotic to judge: the true count changes within a millionth of a pixel.`] : []),
      ...wrong
        .slice(0, 5)
        .map(([x, y, had, exact]) => `Column ${x}, row ${y} has ${had}, and should have ${exact}.`),
    ];
    this.#verdict = lines.join("\n");
    if (wrong.length) complain(this.#verdict);
    else note(this.#verdict, true);
  }

  /** Saves a file with the iteration limit and the colour scale of the screen, so that it looks the same. */
  async save(format, width, height, supersample) {
    const place = { ...(await this.#viewer.settled()).place };
    const { frame } = this.#viewer;
    const isPicture = ["png", "jpg"].includes(format);
    if (frame) place.limit = frame.limit;
    if (frame?.sharp && isPicture) Object.assign(place, { scale: frame.scale, lock_scale: true });
    const request = { type: "save", place, format, width, height, supersample: isPicture ? supersample : 1 };
    const saved = await this.#run(isPicture ? `Saving ${width} × ${height}` : "Saving the location", request);
    if (!saved) return;
    const { leading, power } = scientific(place.zoom);
    const download = `mandelbrot-${Number(leading)}e${power}.${format}`;
    Object.assign(document.createElement("a"), { href: `saved/${saved.key}`, download }).click();
    note(`Saved ${download} to your downloads.`);
  }

  async paste(text) {
    const place = /^https?:\S+$/.test(text.trim()) && placeIn(text.trim(), this.#start.defaults);
    if (place) return this.#viewer.edit(place, {});
    if (text.length > MAX_PASTED)
      return complain(`the pasted text is longer than ${grouped(MAX_PASTED)} characters`);
    const read = await this.#run("Reading the text", {
      type: "paste",
      ...(await this.#viewer.settled()),
      text,
    });
    if (read) this.#opened("the pasted location", read);
  }

  async open(file, asPalette = false) {
    try {
      const { max_upload: most } = this.#start;
      if (file.size > most)
        throw new Error(`it is larger than ${grouped(most)} bytes, the limit for an upload`);
      note(`Opening ${file.name}…`, true);
      const query = new URLSearchParams({ name: file.name, ...(asPalette && { palette: "" }) });
      const answer = await (await fetch(`open?${query}`, { method: "POST", body: file })).json();
      if (answer.error) throw new Error(answer.error);
      this.#opened(file.name, answer);
    } catch (error) {
      complain(`cannot open ${file.name}: ${error.message}`);
    }
  }

  #opened(name, { place, colours, unapplied = [] }) {
    const limits = place && this.#viewer.withLimit(place.limit);
    if (colours) useColours(this.#viewer, this.#start, colours);
    else this.#viewer.edit({ ...place, ...limits }, {});
    const lines = [`Opened ${name}.`];
    if (unapplied.length) lines.push(`Not applied: ${unapplied.join(", ")}.`);
    if (place?.limit && place.limit !== limits.limit)
      lines.push(`Your iteration limit stays, in place of its ${grouped(place.limit)}.`);
    if (place?.lock_scale) lines.push("Its colour scale is locked; you can unlock that under Colours.");
    note(lines.join("\n"), unapplied.length > 0);
  }

  /** Sends a request and shows its progress. Resolves to the answer, or to null if it fails or is cancelled. */
  #run(name, request) {
    const refusal = !this.#connection.isOpen
      ? "there is no connection to the explorer"
      : this.isSaving && "a file is being saved; wait for it, or cancel it";
    if (refusal) return complain(refusal);
    this.cancel();
    dismiss();
    $("task-name").textContent = name;
    showProgress({ phase: "Starting", share: null });
    return new Promise((resolve) => {
      const timer = setTimeout(() => ($("task").hidden = false), QUIET_MS);
      const forget = this.#connection.ask(request, (answer) => {
        if (answer.type === "progress") return showProgress(answer);
        if (answer.type === "error") complain(answer.text);
        end(answer.type === "done" ? answer : null);
      });
      const end = (result) => {
        clearTimeout(timer);
        forget();
        $("task").hidden = true;
        this.#running = null;
        resolve(result);
      };
      this.#running = { type: request.type, end };
    });
  }
}

function showProgress({ phase, share }) {
  $("task-phase").textContent = share === null ? phase : `${phase} ${Math.floor(100 * share)}%`;
  if (share === null) $("task-progress").removeAttribute("value");
  else $("task-progress").value = share;
}
