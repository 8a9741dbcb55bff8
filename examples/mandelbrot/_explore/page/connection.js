// Keeps a WebSocket to the server open, and routes each answer to the request that it belongs to.
// _tab.py lists the requests and their answers.

const RETRY_MS = 1500;
const PING_MS = 1000;
const MISSED_PINGS = 3; // after which the server counts as silent

export class Connection {
  #socket;
  #listeners = new Map(); // by the id of a request
  #lastId = 0;
  #missed = 0;

  /**
   * `started` gets the server's first message, again after each lost connection.
   * `silent` is told when the server stops answering on an open connection, and when it answers again.
   */
  constructor(started, lost, silent) {
    setInterval(() => {
      if (!this.isOpen) return;
      if (this.#missed === MISSED_PINGS) silent(true);
      if (this.#missed++ === 0) this.ask({ type: "ping" });
    }, PING_MS);
    const connect = () => {
      this.#socket = new WebSocket(new URL("connection", location.href).href.replace(/^http/, "ws"));
      this.#socket.binaryType = "arraybuffer";
      this.#socket.onmessage = ({ data }) => {
        if (this.#missed > MISSED_PINGS) silent(false);
        this.#missed = 0;
        const message = typeof data === "string" ? JSON.parse(data) : frameOf(data);
        if (message.type === "start") started(message);
        else this.#listeners.get(message.id)?.(message);
      };
      this.#socket.onclose = () => {
        this.#listeners.clear();
        lost();
        setTimeout(connect, RETRY_MS);
      };
    };
    connect();
  }

  get isOpen() {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  /** Sends a request, whose answers go to `listener`. Returns a function that stops listening. */
  ask(request, listener) {
    const id = ++this.#lastId;
    if (listener) this.#listeners.set(id, listener);
    if (this.isOpen) this.#socket.send(JSON.stringify({ ...request, id }));
    return () => this.#listeners.delete(id);
  }
}

/** Splits a binary message into its line of JSON and its JPEG. */
function frameOf(data) {
  const bytes = new Uint8Array(data);
  const end = bytes.indexOf(10);
  const about = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  return { ...about, jpeg: new Blob([bytes.subarray(end + 1)], { type: "image/jpeg" }) };
}
