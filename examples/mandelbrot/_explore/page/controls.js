// Connects the buttons, the keys, dropping and pasting to what they do.

import { setUpFractal } from "./fractal.js";
import { listen } from "./gestures.js";
import { burstOf } from "./history.js";
import { turn } from "./location.js";
import { $, dismiss, note } from "./messages.js";
import { shift, zoomAbout } from "./motion.js";
import { openPanel, togglePanel } from "./panels.js";

const CENTRE = { x: 0, y: 0 };
const STRIDE = 0.125; // of the window's height, for an arrow key
const TURN = 15; // degrees, for the key R

const takesText = (element) => element.matches("textarea, input:is(:not([type]), [type=number])");

function setUpFinding(viewer, actions) {
  const find = (point) => {
    if (openPanel() === "find") togglePanel();
    actions.find(point, $("depth").valueAsNumber);
  };
  const pointer = listen($("picture"), viewer, (point) => openPanel() === "find" && (find(point), true));
  $("find-centre").onclick = () => find(CENTRE);
  $("depth").oninput = () => ($("depth-shown").value = `${Math.round(100 * $("depth").value)}% of the way`);
  $("depth").oninput();
  return [() => find(pointer() ?? CENTRE), pointer];
}

function setUpSaving(viewer, actions) {
  const setSize = (text) => {
    [$("width").value, $("height").value] = text ? text.split("x") : [viewer.size.width, viewer.size.height];
  };
  $("save").addEventListener("open", () => $("width").value || setSize(""));
  for (const button of $("sizes").children) button.onclick = () => setSize(button.value);
  $("saving").onsubmit = (event) => {
    event.preventDefault();
    actions.save(
      event.submitter.value,
      ...["width", "height", "supersample"].map((id) => Number($(id).value)),
    );
  };
}

function setUpOpening(actions) {
  for (const [button, input] of [
    [$("open-file"), $("file")],
    [$("load-palette"), $("palette-file")],
  ]) {
    button.onclick = () => input.click();
    input.onchange = async () => {
      if (input.files.length) await actions.open(input.files[0], input.id === "palette-file");
      input.value = ""; // so that the same file can be chosen again
    };
  }
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    $("drop").hidden = false;
  });
  addEventListener("dragleave", (event) => ($("drop").hidden ||= !event.relatedTarget));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    $("drop").hidden = true;
    actions.open(event.dataTransfer.files[0]);
  });
  addEventListener("paste", (event) => {
    const [file] = event.clipboardData.files;
    const text = event.clipboardData.getData("text");
    // A field takes a number. A whole location is for the page, wherever it is pasted.
    if (takesText(document.activeElement) && !/[:=]/.test(text)) return;
    event.preventDefault();
    if (file) actions.open(file);
    else if (text.trim()) actions.paste(text);
  });
}

/** Binds all buttons and keys. `travel(by)` moves through the undo history. */
export function setUpControls(viewer, connection, actions, travel, start) {
  const [findAtPointer, pointer] = setUpFinding(viewer, actions);
  const toggleJulia = setUpFractal(viewer, connection, start, pointer);
  setUpSaving(viewer, actions);
  setUpOpening(actions);

  const { rotate, stretch, stretch_angle, reflect } = start.defaults;
  const home = () =>
    viewer.edit({ ...viewer.wholeSet, ...viewer.withLimit(""), rotate, stretch, stretch_angle, reflect }, {});
  $("home").onclick = home;
  $("unshear").onclick = () => actions.unshear();
  $("undo").onclick = () => travel(-1);
  $("redo").onclick = () => travel(1);
  $("task-cancel").onclick = () => actions.cancel();
  $("checking").onsubmit = (event) => {
    event.preventDefault();
    actions.check($("pixels").valueAsNumber);
  };

  function escape() {
    if (actions.cancel("find", "unshear", "check", "paste")) return;
    if (openPanel()) togglePanel();
    document.body.classList.remove("bare");
    dismiss();
  }
  function hideControls() {
    if (document.body.classList.toggle("bare")) note("Press F to bring the controls back.");
    else dismiss();
  }
  const glide = (motion) => () => viewer.move(motion, burstOf("keys"), true);
  const [closer, further] = [2, 1 / 2].map((factor) => glide(zoomAbout(CENTRE, factor)));
  // Sliders and lists need these keys for themselves.
  const moves = {
    arrowleft: glide(shift(STRIDE, 0)),
    arrowright: glide(shift(-STRIDE, 0)),
    arrowup: glide(shift(0, STRIDE)),
    arrowdown: glide(shift(0, -STRIDE)),
    home,
  };
  const commands = {
    "+": closer,
    "=": closer,
    "-": further,
    z: (event) => travel(event.shiftKey ? 1 : -1),
    y: () => travel(1),
    r: (event) => turn(viewer, (event.shiftKey ? -1 : 1) * TURN),
    m: findAtPointer,
    j: () => toggleJulia(pointer() ?? CENTRE),
    u: () => actions.unshear(),
    k: () => togglePanel("fractal"),
    c: () => togglePanel("colours"),
    l: () => togglePanel("location"),
    s: () => togglePanel("save"),
    h: () => togglePanel("help"),
    "?": () => togglePanel("help"),
    o: () => $("file").click(),
    f: hideControls,
  };
  addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    if (key === "escape") return escape();
    if (takesText(event.target) || event.altKey) return;
    if ((event.ctrlKey || event.metaKey) && !["z", "y", "s", "o"].includes(key)) return;
    const action = commands[key] ?? (event.target.matches("input, select") ? null : moves[key]);
    if (!action) return;
    event.preventDefault();
    action(event);
  });
}
