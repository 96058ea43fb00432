// Laying out a graph that has one node in each row: each output runs down a lane to its last use.

export const ownerOf = (source) => source.split(".")[0];

/** `rows` are {name, wires}, in order. Gives each row's lane, by name. */
export function lanesOf(rows) {
  const feedersOf = (row) => Object.values(row.wires).map(ownerOf);
  const lastUse = new Map(rows.flatMap((row, place) => feedersOf(row).map((name) => [name, place])));
  const lanes = new Map();
  const busyUntil = [];
  rows.forEach((row, place) => {
    const ending = feedersOf(row).filter((name) => lanes.has(name) && lastUse.get(name) === place);
    const free = busyUntil.findIndex((until) => until <= place);
    const otherwise = free < 0 ? busyUntil.length : free;
    const lane = ending.length ? Math.min(...ending.map((name) => lanes.get(name))) : otherwise;
    lanes.set(row.name, lane);
    busyUntil[lane] = Math.max(lastUse.get(row.name) ?? 0, place + 1);
  });
  return lanes;
}

/** An SVG path down one lane, and across to another at the last moment. */
export function wireBetween(from, to) {
  if (to.y <= from.y) return `M${from.x},${from.y} C-8,${from.y + 24} -8,${to.y - 24} ${to.x},${to.y}`;
  const turn = to.y - 32;
  return `M${from.x},${from.y} V${turn} C${from.x},${turn + 20} ${to.x},${turn + 10} ${to.x},${to.y}`;
}
