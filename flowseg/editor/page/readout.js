// The colour and the class under the pointer. The server reads them from the full-size values.

import { inPicture } from "./camera.js";
import { ask, newestOnly, on, told } from "./connection.js";
import { $, el, number, swatch, whenChanged } from "./dom.js";
import { nameOfClass } from "./findings.js";
import { layerNamed, sideAt } from "./viewer.js";

let pointer = null;

const read = newestOnly(async () => {
  const [x, y] = pointer ? inPicture(pointer).map(Math.floor) : [-1, -1];
  const found = x >= 0 && y >= 0 ? await ask("probe", { x, y }) : {};
  if (!found.colour || !pointer) return describePicture();
  const side = sideAt(pointer);
  const isResult = side === "present" && layerNamed(side)?.isResult;
  show([`x ${x}, y ${y}`, found.colour, wordsFor(found.picture)], found.colour, wordsFor(found[side], isResult));
});

const show = whenChanged((texts, colour, finding) => {
  const parts = texts.map((text) => el("span", {}, colour && text === colour && swatch(colour), text));
  $("readout").replaceChildren(...parts, el("b", {}, finding));
});

function wordsFor({ masked, label, channels = {} } = {}, isResult = false) {
  if (masked) return "masked";
  if (label === 0) return "no class";
  if (label) return isResult ? nameOfClass(label) : `class ${label}`;
  return Object.entries(channels).map(([name, value]) => `${name} ${number(value)}`).join("\u2002");
}

function describePicture() {
  const { index, shape } = told.get("picture") ?? {};
  const name = told.get("pictures")?.pictures[index]?.name;
  show([name, shape && `${shape[1]} × ${shape[0]}`]);
}

$("viewer").addEventListener("pointermove", (event) => read((pointer = event)));
$("viewer").addEventListener("pointerleave", () => read((pointer = null)));
on("picture pictures layer moved", () => read());
