// Changes to the graph that need a choice first. A node of null means the pipeline's outputs.

import { request, told } from "./connection.js";
import { ownerOf } from "./lanes.js";
import { pick } from "./picker.js";

export const nodeNamed = (name) => told.get("state").nodes.find((node) => node.name === name);
export const declarationOf = (node) => told.get(`declaration ${node.use}`);

async function pickNode(title, question, values, change) {
  const answer = await request(question, values);
  if (answer) pick(title, answer.nodes, ({ name }) => request(change, { ...values, use: name }));
}

export const swap = (node) => pickNode(`Swap ${node} for`, "swaps", { node }, "swap");
export const add = () => pickNode("Add a node", "additions", {}, "add");
export const skip = (node) => request("skip", { node, is_skipped: !nodeNamed(node).isSkipped });
export const remove = (node) => request("remove", { node });

export function insertOnWire(node, port) {
  const source = (node === null ? told.get("state").outputs : nodeNamed(node).wires)[port];
  const title = `Insert between ${source} and ${node ?? "the result"}`;
  return pickNode(title, "insertions", { node, port }, "insert");
}

export function wire(node, port, source) {
  if (node === null) return request("output", { name: port, source });
  return request("set", { node, key: port, value: source });
}

export async function rewire(node, port) {
  const answer = await request("sources", { node });
  if (!answer) return;
  const options = answer.ports[port].toReversed().map((source) => {
    const feeder = nodeNamed(ownerOf(source));
    const summary = feeder ? declarationOf(feeder).summary : "An input.";
    return { name: source, source, signature: feeder?.use, summary };
  });
  const declared = node !== null && declarationOf(nodeNamed(node)).ports.find(({ name }) => name === port);
  if (declared.isOptional) options.push({ name: "Nothing", source: null, summary: "Leave it open." });
  pick(`Wire ${port} of ${node ?? "the result"} from`, options, ({ source }) => wire(node, port, source));
}

/** Into the port that fits. If none does, the checker says why. */
export async function wireInto(node, from) {
  const answer = await request("sources", { node });
  if (!answer) return;
  const options = Object.entries(answer.ports).flatMap(([name, sources]) =>
    sources.filter((source) => ownerOf(source) === from).map((source) => ({ name, summary: source })),
  );
  const connect = ({ name, summary: source }) => wire(node, name, source);
  if (options.length > 1) pick(`Wire ${from} into`, options, connect);
  else connect(options[0] ?? { name: Object.keys(answer.ports)[0], summary: from });
}
