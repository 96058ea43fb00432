// Which part of the picture is in view. The server is told, and sends just that part.

import { announce, ask, newestOnly, on, told } from "./connection.js";
import { $, clamp, drag } from "./dom.js";

const [MARGIN, CLOSEST, MOST_PIXELS] = [12, 64, 2e6];
const viewer = $("viewer");

/** From the picture's pixels to the viewer's. It lasts through a reload. */
const camera = JSON.parse(sessionStorage.getItem("camera")) ?? { x: 0, y: 0, scale: 1, isFitted: true };
let size = { width: 0, height: 0, density: 1 };

const shape = () => told.get("picture")?.shape;
export const scale = () => camera.scale;

/** From the picture's pixels to the canvases'. */
export function place() {
  const { density } = size;
  return { x: camera.x * density, y: camera.y * density, scale: camera.scale * density };
}

function inViewer({ clientX, clientY }) {
  const { left, top } = viewer.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

export function inPicture(event) {
  const [x, y] = inViewer(event);
  return [(x - camera.x) / camera.scale, (y - camera.y) / camera.scale];
}

function fittingScale() {
  const [rows, columns] = shape();
  return Math.min((size.width - 2 * MARGIN) / columns, (size.height - 2 * MARGIN) / rows, CLOSEST);
}

export function fit() {
  camera.isFitted = true;
  moved();
}

export function zoomTo(wanted, [x, y] = [size.width / 2, size.height / 2]) {
  if (!shape()) return;
  const factor = clamp(wanted, Math.min(fittingScale(), 1), CLOSEST) / camera.scale;
  camera.scale *= factor;
  panBy((x - camera.x) * (1 - factor), (y - camera.y) * (1 - factor));
}

export function panBy(across, down) {
  Object.assign(camera, { x: camera.x + across, y: camera.y + down, isFitted: false });
  moved();
}

export function panWith(press) {
  let last = press;
  drag(press, (event) => {
    panBy(event.clientX - last.clientX, event.clientY - last.clientY);
    last = event;
  });
}

/** Centred if it is smaller than the viewer, and else kept from leaving it. Whole, so that 100% is sharp. */
function held(offset, length, room) {
  return Math.round(length <= room ? (room - length) / 2 : clamp(offset, room - length - MARGIN, MARGIN));
}

const look = newestOnly((window) => ask("look", window));

function moved() {
  if (!shape() || size.width <= 2 * MARGIN || size.height <= 2 * MARGIN) return;
  const [rows, columns] = shape();
  if (camera.isFitted) camera.scale = fittingScale();
  camera.x = held(camera.x, columns * camera.scale, size.width);
  camera.y = held(camera.y, rows * camera.scale, size.height);
  sessionStorage.setItem("camera", JSON.stringify(camera));
  const spanOf = (offset, room, length) => [
    Math.max(Math.floor(-offset / camera.scale), 0),
    Math.min(Math.ceil((room - offset) / camera.scale), length),
  ];
  const [left, right] = spanOf(camera.x, size.width, columns);
  const [top, bottom] = spanOf(camera.y, size.height, rows);
  const samples = (length) => clamp(Math.ceil(length * place().scale), 1, 4096);
  const picture = told.get("picture").index;
  look({ picture, box: [left, top, right, bottom], width: samples(right - left), height: samples(bottom - top) });
  $("zoom").textContent = `${Math.round(100 * camera.scale)}%`;
  $("fit").setAttribute("aria-pressed", camera.isFitted);
  announce("moved");
}

on("picture", () => {
  // Pictures of one size keep the zoom, to compare the same spot.
  if (shape() && String(shape()) !== camera.shape) Object.assign(camera, { shape: String(shape()), isFitted: true });
  moved();
});

new ResizeObserver(() => {
  const { width, height } = viewer.getBoundingClientRect();
  size = { width, height, density: Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / (width * height))) };
  for (const canvas of viewer.querySelectorAll(":scope > canvas")) {
    canvas.width = Math.round(width * size.density);
    canvas.height = Math.round(height * size.density);
  }
  moved();
}).observe(viewer);

viewer.onwheel = (event) => {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  const rate = event.ctrlKey ? 0.01 : 0.003; // a pinch comes with Ctrl, in small steps
  zoomTo(camera.scale * Math.exp(clamp(-pixels * rate, -0.5, 0.5)), inViewer(event));
};
$("fit").onclick = fit;
$("zoom").onclick = () => zoomTo(1);
