// Shows the zoom, the limit, the status, notes and errors. All of it goes in as text, never as HTML.

export const $ = (id) => document.getElementById(id);

const NOTE_MS = 8000;
let timer;

function show(text, isError, lasting) {
  clearTimeout(timer);
  $("toast").hidden = false;
  $("toast").classList.toggle("error", isError);
  $("toast-text").textContent = text;
  if (!lasting) timer = setTimeout(dismiss, NOTE_MS);
}

export const note = (text, lasting = false) => show(text, false, lasting);
export const complain = (text) => show(sentence(text), true, true);

export function dismiss() {
  $("toast").hidden = true;
}

/** Dismisses the message, but only if it still has this text. */
export function withdraw(text) {
  if ($("toast-text").textContent === text) dismiss();
}

export function dismissError() {
  if ($("toast").classList.contains("error")) dismiss();
}

export const sentence = (text) =>
  text.replace(/^./, (first) => first.toUpperCase()).replace(/([^.])$/, "$1.");

export const grouped = (count) => BigInt(count).toLocaleString("en");

/** Returns a decimal's first digits and its power of ten, which may be far beyond a double's. */
export function scientific(text) {
  const [, whole, fraction = "", exponent = 0] = text.match(/^(\d+)(?:\.(\d+))?(?:E([-+]?\d+))?$/i);
  const digits = (whole + fraction).replace(/^0+/, "");
  const [leading, carry] = Number(`0.${digits.slice(0, 12)}`)
    .toExponential(2)
    .split("e");
  return { leading, power: digits.length - fraction.length + Number(exponent) + Number(carry) };
}

export function showZoom(zoom) {
  const { leading, power } = scientific(zoom);
  const raised = Object.assign(document.createElement("sup"), { textContent: power });
  const plain = power > -3 && power < 5 && Number(`${leading}e${power}`).toLocaleString("en");
  $("zoom-shown").replaceChildren(...(plain ? [plain] : [`${leading} × 10`, raised]));
  document.title = `${plain || `${leading}e${power}`} · bigfix explorer`;
}

export function showLimit(limit, isAuto) {
  $("limit-label").textContent = isAuto ? "Iterations, auto" : "Iterations";
  if (limit)
    $("limit-shown").textContent = limit.length > 9 ? Number(limit).toExponential(1) : grouped(limit);
}

let status = [""];
let outage = false;

/** Replaces the status with a notice for as long as the server does not answer. */
export function showOutage(isOut) {
  outage = isOut;
  showStatus(...status);
}

/** Shows the phase of the work and the share of it that is done. Empty text means that the picture is finished. */
export function showStatus(text, share = null) {
  status = [text, share];
  if (outage) [text, share] = ["The server does not answer", null];
  $("status").textContent = text ? text + (share === null ? "…" : ` ${Math.floor(100 * share)}%`) : "Ready";
  $("bar").style.width = `${100 * (share ?? 0)}%`;
  $("picture").setAttribute("aria-busy", Boolean(text));
}

export function showAdvice(text) {
  $("advice").hidden = !text;
  $("advice").textContent = text ? sentence(text) : "";
}

$("toast-close").onclick = dismiss;
