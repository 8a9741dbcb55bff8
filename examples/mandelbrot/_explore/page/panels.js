// Opens one panel at a time, and takes the focus there and back.

import { $ } from "./messages.js";

const panels = [...document.querySelectorAll(".panel")];

export const openPanel = () => panels.find((panel) => !panel.hidden)?.id;

/** Opens the named panel, or closes it if it is open. With no name, it closes whichever is open. */
export function togglePanel(name) {
  const closing = openPanel();
  const hadFocus = closing && $(closing).contains(document.activeElement);
  for (const panel of panels) {
    panel.hidden = panel.id !== name || panel.id === closing;
    $(`open-${panel.id}`).setAttribute("aria-expanded", !panel.hidden);
  }
  $("picture").classList.toggle("aiming", openPanel() === "find");
  if (openPanel()) {
    document.body.classList.remove("bare");
    $(name).dispatchEvent(new Event("open"));
    $(name).focus();
  } else if (hadFocus) $(`open-${closing}`).focus();
}

for (const panel of panels) {
  const close = Object.assign(document.createElement("button"), { className: "close", textContent: "×" });
  close.setAttribute("aria-label", "Close");
  close.onclick = $(`open-${panel.id}`).onclick = () => togglePanel(panel.id);
  panel.append(close);
  panel.tabIndex = -1;
}
togglePanel();
