// Drawing the server's layers. A `place` maps the picture's pixels to the canvas's: {x, y, scale}.

import { el } from "./dom.js";

const OPAQUE = 0xff000000;
const YELLOW = 0xff00f0ff;
const BORDERS_SHADOW = 0x70000000;
const DIMMED = 0xb0000000;

/** Kept with the layer, for the next time that it is drawn. */
export function rgbCanvas(layer) {
  if (layer.canvas) return layer.canvas;
  const { width, height, pixels } = layer;
  const image = new ImageData(width, height);
  const packed = new Uint32Array(image.data.buffer);
  for (let index = 0; index < packed.length; index++) packed[index] = OPAQUE | rgbAt(pixels, 3 * index);
  layer.canvas = el("canvas", { width, height });
  layer.canvas.getContext("2d").putImageData(image, 0, 0);
  return layer.canvas;
}

const rgbAt = (bytes, start) => bytes[start] | (bytes[start + 1] << 8) | (bytes[start + 2] << 16);
const reversed = (rgb) => ((rgb & 255) << 16) | (rgb & 0xff00) | (rgb >> 16);

/** As CSS. `colours` has those that the user's classes were painted in, by label. */
export function fillOf(layer, code, colours) {
  const own = reversed(rgbAt(layer.fills, 3 * code));
  return colours?.get(layer.ids[code]) ?? `#${own.toString(16).padStart(6, "0")}`;
}

/**
 * Only the canvas's columns `from` to `to` are drawn. `style` has a `mode` and an `opacity`, and may
 * have `colours` by label, a `highlighted` label, a `clear` one, and the colour of a `border`.
 */
export function drawLayer(context, layer, place, style, from = 0, to = context.canvas.width) {
  if (layer?.kind === "classes" && style.mode !== "photo") drawClasses(context, layer, place, style, from, to);
  if (layer?.kind !== "rgb") return;
  const [left, top, right, bottom] = layer.box;
  const { x, y, scale } = place;
  context.save();
  context.beginPath();
  context.rect(from, 0, to - from, context.canvas.height);
  context.clip();
  context.imageSmoothingEnabled = scale < 3;
  context.drawImage(rgbCanvas(layer), x + left * scale, y + top * scale, (right - left) * scale, (bottom - top) * scale);
  context.restore();
}

/** Under fills, the photograph's own colours would muddy them. To paint on, it keeps those. */
export function drawPhoto(context, photo, place, over, { mode, opacity, colours, highlighted = null }) {
  drawLayer(context, photo, place, {});
  if (over?.kind !== "classes" || mode !== "fills" || colours?.size || highlighted !== null) return;
  context.save();
  context.filter = "grayscale(1)";
  context.globalAlpha = Math.min(2 * opacity, 1);
  drawLayer(context, photo, place, {});
  context.restore();
}

function drawClasses(context, layer, { x, y, scale }, style, from, to) {
  const [left, top, right, bottom] = layer.box;
  const columns = samplesUnder(x + left * scale, x + right * scale, layer.width, from, to);
  const rows = samplesUnder(y + top * scale, y + bottom * scale, layer.height, 0, context.canvas.height);
  const [width, height] = [columns.samples.length, rows.samples.length];
  if (!width || !height) return;
  const image = new ImageData(width, height);
  const packed = new Uint32Array(image.data.buffer);
  fill(packed, layer, rows.samples, columns.samples, paletteOf(layer, style));
  const border = style.mode === "borders" ? YELLOW : style.border;
  if (border) outline(packed, layer, rows.samples, columns.samples, border);
  context.putImageData(image, columns.first, rows.first);
}

/** The sample under each of the canvas's pixels, where `count` of them span `start` to `stop`. */
function samplesUnder(start, stop, count, from, to) {
  const first = Math.max(Math.round(start), Math.round(from));
  const length = Math.max(Math.min(Math.round(stop), Math.round(to)) - first, 0);
  const sampleAt = (_, index) => Math.min(((first + index + 0.5 - start) * count) / (stop - start), count - 1);
  return { first, samples: Int32Array.from({ length }, sampleAt) };
}

/** With one more entry, which is clear, for what is masked. */
function paletteOf({ ids, fills, means }, { mode, opacity, colours, highlighted = null, clear }) {
  const palette = new Uint32Array(ids.length + 1);
  const alpha = Math.round(255 * opacity) << 24;
  ids.forEach((id, code) => {
    const painted = colours?.get(id);
    const fill = painted ? reversed(parseInt(painted.slice(1), 16)) : rgbAt(fills, 3 * code);
    if (highlighted !== null) palette[code] = id === highlighted ? 0 : DIMMED;
    else if (mode === "borders" || id === clear) palette[code] = 0;
    else if (mode === "fills") palette[code] = alpha | fill;
    else palette[code] = id ? (means[4 * code + 3] << 24) | rgbAt(means, 4 * code) : OPAQUE;
  });
  return palette;
}

function fill(packed, { codes, width }, rows, columns, palette) {
  for (let row = 0, index = 0; row < rows.length; row++) {
    const start = rows[row] * width;
    for (let column = 0; column < columns.length; column++) packed[index++] = palette[codes[start + columns[column]]];
  }
}

/** A light line with a dark one beside it, which shows on any ground. */
function outline(packed, { codes, width }, rows, columns, border) {
  for (let row = 1; row < rows.length; row++) {
    const [start, above] = [rows[row] * width, rows[row - 1] * width];
    for (let column = 1, index = row * columns.length + 1; column < columns.length; column++, index++) {
      const code = codes[start + columns[column]];
      const before = code !== codes[start + columns[column - 1]] ? index - 1 : null;
      const other = code !== codes[above + columns[column]] ? index - columns.length : before;
      if (other === null) continue;
      packed[index] = border;
      if (packed[other] !== border) packed[other] = BORDERS_SHADOW;
    }
  }
}
