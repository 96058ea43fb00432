// A node's output that is not on the picture's grid. It goes above the result, which stays live.

import { rgbCanvas } from "./compositing.js";
import { on } from "./connection.js";
import { $, el, number, svg } from "./dom.js";
import { layerNamed } from "./viewer.js";

const FIGURES = {
  picture: rgbCanvas,
  text: ({ text }) => el("pre", {}, text),
  charts: ({ charts }) => el("div", { className: "charts" }, charts.map(chart)),
  table({ columns, rows, count }) {
    const line = (tag, cells) => el("tr", {}, cells.map((cell) => el(tag, {}, number(cell))));
    const caption = count > rows.length && el("caption", {}, `The first ${rows.length} of ${count} rows`);
    const body = el("tbody", {}, rows.map((row) => line("td", row)));
    return el("table", {}, caption, el("thead", {}, line("th", columns)), body);
  },
};

function chart(plot) {
  const rings = plot.rings.map((ring) => svg("polygon", { points: ring.join(" ") }));
  const dots = plot.marks.map(([x, y]) => `M${x},${y}h0`).join("");
  const marks = ["rim", "core"].map((part) => svg("path", { class: part, d: dots }));
  const overlay = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, ...rings, ...marks);
  const rounded = (end) => el("span", {}, Number(end.toPrecision(3)));
  const [across, up] = plot.axes.map(([name, low, high]) => [rounded(low), el("b", {}, name), rounded(high)]);
  const axes = [el("div", { className: "axis across" }, across), el("div", { className: "axis up" }, up)];
  return el("div", { className: "chart" }, rgbCanvas(plot), overlay, axes);
}

function show() {
  const layer = layerNamed("figure");
  const make = FIGURES[layer?.kind];
  $("figure").hidden = !make;
  $("figure").replaceChildren(...(make ? [make(layer)] : []));
}

on("picture", show);
on("layer", (_, name) => name === "figure" && show());
