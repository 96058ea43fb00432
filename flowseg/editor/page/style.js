// How classes are shown, and the page's theme.

import { announce, on, told } from "./connection.js";
import { $ } from "./dom.js";

const chosen = JSON.parse(sessionStorage.getItem("style")) ?? { mode: "fills", opacity: null, theme: "" };
const modes = [...$("modes").children];
let highlighted = null;

/** The colours in which the user's classes are painted, by label. */
export function paints() {
  return new Map(told.get("state")?.teaching?.classes.map(({ label, colour }) => [label, colour]));
}

/** For compositing. Only the result's labels are those of the table and the brushes. */
export function styleFor(isResult) {
  // To paint on, the photograph must show through well.
  const opacity = chosen.opacity ?? (told.get("state")?.teaching ? 0.3 : 0.7);
  return { mode: chosen.mode, opacity, ...(isResult && { colours: paints(), highlighted }) };
}

export function highlight(label) {
  if (label === highlighted) return;
  highlighted = label;
  announce("highlighted");
}

function choose(change) {
  sessionStorage.setItem("style", JSON.stringify(Object.assign(chosen, change)));
  for (const button of modes) button.setAttribute("aria-pressed", button.value === chosen.mode);
  document.documentElement.dataset.theme = chosen.theme;
  announce("styled");
}

export function nextMode() {
  const place = modes.findIndex((button) => button.value === chosen.mode);
  choose({ mode: modes[(place + 1) % modes.length].value });
}

on("styled layer", () => {
  const hasClasses = ["present", "pinned"].some((name) => told.get(`layer ${name}`)?.kind === "classes");
  for (const button of modes) button.disabled = !hasClasses;
  $("opacity").value = styleFor(false).opacity;
  $("opacity").disabled = !hasClasses || chosen.mode !== "fills";
});

for (const button of modes) button.onclick = () => choose({ mode: button.value });
$("opacity").oninput = () => choose({ opacity: $("opacity").valueAsNumber });
$("theme").onclick = () => {
  const isDark = chosen.theme ? chosen.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  choose({ theme: isDark ? "light" : "dark" });
};
choose({});
