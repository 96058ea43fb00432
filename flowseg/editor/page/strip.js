// The other pictures under the same settings, and pictures that are dropped in.

import { drawLayer, drawPhoto } from "./compositing.js";
import { announce, ask, newestOnly, on, request, told } from "./connection.js";
import { $, el } from "./dom.js";
import { styleFor } from "./style.js";

const tiles = $("tiles").children;
const inView = new Set();
const tellInView = newestOnly(() => ask("look_at_strip", { pictures: [...inView].sort((a, b) => a - b) }));

// Only those in view are run, so a folder may have any number.
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) inView[isIntersecting ? "add" : "delete"](Number(target.value));
  for (const index of inView) drawTile(index);
  tellInView();
});

on("connected", () => inView.size && tellInView());

on("pictures", ({ pictures }) => {
  pictures.slice(tiles.length).forEach(({ name }) => {
    const picture = tiles.length;
    const parts = [el("canvas"), el("span", { className: "name" }, name), el("span", { className: "count" })];
    const onclick = () => request("open", { picture });
    watcher.observe($("tiles").appendChild(el("button", { className: "tile", value: picture, onclick }, parts)));
  });
});

on("state pictures", () => {
  const { picture, teaching } = told.get("state") ?? {};
  const [current, earlier] = [tiles[picture], $("tiles").querySelector("[aria-current]")];
  if (teaching) for (const tile of tiles) tile.classList.toggle("painted", teaching.pictures.includes(Number(tile.value)));
  if (current === earlier) return;
  earlier?.removeAttribute("aria-current");
  current?.setAttribute("aria-current", true);
  current?.scrollIntoView({ inline: "nearest", block: "nearest" });
});

on("tile", (_, index) => drawTile(index));
on("styled", () => inView.forEach(drawTile));

function drawTile(index) {
  const [tile, { photo, result, count, error } = {}] = [tiles[index], told.get(`tile ${index}`)];
  if (!tile) return;
  tile.title = error || told.get("pictures").pictures[index].path;
  tile.classList.toggle("failed", Boolean(error));
  Object.assign(tile.querySelector(".count"), { textContent: error ? "failed" : count, title: "Its classes" });
  if (!photo) return;
  const { width, height } = photo;
  const place = { x: 0, y: 0, scale: width / photo.box[2] };
  const overlay = el("canvas", { width, height });
  const style = { ...styleFor(true), highlighted: null };
  drawLayer(overlay.getContext("2d"), result, place, style);
  const context = Object.assign(tile.firstChild, { width, height }).getContext("2d");
  drawPhoto(context, photo, place, result, style);
  context.drawImage(overlay, 0, 0);
}

export function openNeighbour(step) {
  request("open", { picture: (told.get("state").picture + step + tiles.length) % tiles.length });
}

async function add(files) {
  const failures = [];
  for (const file of files) {
    try {
      const response = await fetch(`pictures?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file });
      if (response.ok) await request("open", { picture: Number(await response.text()) });
      else failures.push(await response.text());
    } catch {
      failures.push(`${file.name} could not be sent. Is it a folder, or very large?`);
    }
  }
  if (failures.length) announce("failure", { text: failures.slice(0, 4).join("\n") });
}

$("browse").onclick = () => $("files").click();
$("files").onchange = () => {
  add([...$("files").files]);
  $("files").value = "";
};
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.toggle("dropping", event.dataTransfer.types.includes("Files"));
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  add([...event.dataTransfer.files]);
});
