// The socket. The server holds all the work, and the page only shows what it was last told.

const REPLACED = 4000;
const ARRAYS = { uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array };

/** The last message on each topic, such as "state" or "thumbnail seeds". */
export const told = new Map();
/** It rises across reloads, so that an earlier page's answers are not taken for ours. */
export let lastRequest = Date.now();

const listeners = new Map();
const awaited = new Map();
let socket;

/** Listen to kinds of topic. A listener gets the message, and the rest of its topic. */
export function on(kinds, listener) {
  for (const kind of kinds.split(" ")) listeners.set(kind, [...(listeners.get(kind) ?? []), listener]);
}

/** Also for what the page's modules tell each other. */
export function announce(topic, message = {}) {
  const [kind, subject] = topic.split(" ");
  told.set(topic, message);
  for (const listener of listeners.get(kind) ?? []) listener(message, subject);
}

export function connect() {
  socket = new WebSocket(new URL("socket", location.href.replace("http", "ws")));
  socket.binaryType = "arraybuffer";
  socket.onopen = () => announce("connected");
  socket.onmessage = ({ data }) => receive(...decoded(data));
  socket.onclose = ({ code }) => {
    for (const resolve of awaited.values()) resolve({ error: "The editor does not answer." });
    awaited.clear();
    announce("closed", { isReplaced: code === REPLACED });
  };
}

function receive(topic, message) {
  const [kind, request] = topic.split(" ");
  if (kind !== "answer") return announce(topic, message);
  awaited.get(Number(request))?.(message);
  awaited.delete(Number(request));
}

function decoded(buffer) {
  const length = new DataView(buffer).getUint32(0, true);
  const text = new TextDecoder().decode(new Uint8Array(buffer, 4, length));
  const view = (part) => new ARRAYS[part.$array](buffer, 4 + length + part.offset, part.length);
  return JSON.parse(text, (_, part) => (ARRAYS[part?.$array] ? view(part) : part));
}

/** Gives the answer, which may be an `error`. */
export async function ask(name, values = {}) {
  if (socket?.readyState !== WebSocket.OPEN) return { error: "The editor does not answer." };
  socket.send(JSON.stringify([++lastRequest, name, values]));
  announce("asked");
  return new Promise((resolve) => awaited.set(lastRequest, resolve));
}

/** The same, but an error is shown to the user, and gives nothing. */
export async function request(name, values) {
  const answer = await ask(name, values);
  if (!answer.error) return answer;
  announce("failure", { text: answer.error });
}

/** For a stream of requests. While one is on its way, only the newest of the rest is kept. */
export function newestOnly(send) {
  let next = null;
  let isBusy = false;
  return async (...values) => {
    next = values;
    if (isBusy) return;
    isBusy = true;
    while (next) {
      const newest = next;
      next = null;
      await send(...newest);
    }
    isBusy = false;
  };
}
