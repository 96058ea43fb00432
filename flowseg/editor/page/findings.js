// The result's class table, and its scores against any truth.

import { fillOf } from "./compositing.js";
import { on, told } from "./connection.js";
import { $, el, swatch } from "./dom.js";
import { highlight, paints } from "./style.js";

function classRows() {
  const { columns = [], rows = [] } = told.get("classes") ?? {};
  return rows.map((row) => Object.fromEntries(columns.map((name, place) => [name, row[place]])));
}

export function nameOfClass(label) {
  return classRows().find((row) => row.label === label)?.name || `${told.get("classes")?.areObjects ? "object" : "class"} ${label}`;
}

const heading = (...titles) => el("thead", {}, el("tr", {}, titles.map((title) => el("th", {}, title))));
const cell = (...content) => el("td", {}, content);

on("classes", ({ count, columns = [], fills, areObjects }) => {
  const rows = classRows();
  const [ids, colours] = [rows.map(({ label }) => label), paints()];
  const lines = rows.map(({ label, name, hex, pixels, share }, place) => {
    const [enter, leave] = [() => highlight(label), () => highlight(null)];
    const events = { onpointerenter: enter, onpointerleave: leave, onfocus: enter, onblur: leave };
    const mean = hex && Object.assign(swatch(hex), { title: hex });
    const fill = swatch(fillOf({ ids, fills }, place, colours));
    const area = [cell(pixels?.toLocaleString("en")), cell(`${(100 * share).toFixed(1)}%`)];
    return el("tr", { tabIndex: 0, title: name ?? "", ...events }, cell(fill, name || label), cell(mean), area);
  });
  const [one, many] = areObjects ? ["object", "objects"] : ["class", "classes"];
  const title = `${count} ${count === 1 ? one : many}`;
  const table = el("table", {}, heading(title, columns.includes("hex") && "mean", "pixels", "share"), el("tbody", {}, lines));
  const more = count > rows.length ? `and ${count - rows.length} more` : "";
  $("classes").replaceChildren(table, el("p", { className: "quiet" }, more));
  $("classes").hidden = count === undefined;
  highlight(null);
});

on("scores", ({ present, pinned }) => {
  $("scores").hidden = !present;
  if (!present) return;
  const lines = Object.entries(present.values ?? {}).map(([name, { value, better }]) => {
    const before = pinned?.values?.[name]?.value;
    const gain = better === "neither" ? 0 : (value - before) * (better === "higher" ? 1 : -1);
    const className = gain > 5e-4 ? "better" : gain < -5e-4 ? "worse" : "";
    const now = el("td", { className }, value?.toFixed(3));
    return el("tr", { title: `${better} is better` }, cell(name), pinned && cell(before?.toFixed(3)), now);
  });
  const titles = pinned ? ["pinned", "now"] : [""];
  const table = el("table", {}, heading("Scores", ...titles), el("tbody", {}, lines));
  $("scores").replaceChildren(table, ...(present.error ? [el("p", { className: "note" }, present.error)] : []));
});
