// The way to Python: a server on this computer, or a worker in this page. Both run `reply`.
class Outage extends Error {}

function toServer() {
  return async (message) => {
    try {
      const response = await fetch("message", { method: "POST", headers: { "Content-Type": "application/json" }, body: message });
      const text = await response.text();
      return response.ok ? text : JSON.stringify({ error: text });
    } catch {
      throw new Outage("The lab's server does not answer. Start it again with “tinygrad-edu lab”, and go on here: your settings are kept.");
    }
  };
}

function toWorker({ worker, sizes }) {
  if (location.protocol === "file:") {
    return () => Promise.reject(new Outage("A browser cannot run the lab from a file. Upload this folder, or run “tinygrad-edu lab --preview .” in it."));
  }
  if (origin === "null") {
    const advice = `Open it in a tab of its own, at ${location.href.split("#")[0]}, or give the frame allow-same-origin.`;
    return () => Promise.reject(new Outage(`The lab cannot start Python in a sandboxed frame. ${advice}`));
  }
  const python = new Worker(worker, { type: "module" });
  const megabytes = (bytes) => (bytes / 1e6).toFixed(1);
  let waiting;
  let hasFailed = false;
  const fail = (cause) => {
    hasFailed = !byId("loading").hidden;
    waiting?.reject(new Outage(`Python has stopped: ${cause.trim().split("\n").at(-1)}. Reload the page to try again.`));
  };
  python.onerror = () => fail(`${worker.split("?")[0]} did not load`);
  python.onmessage = ({ data: { reply, failure, loaded, total } }) => {
    if (reply) return waiting.resolve(reply);
    if (failure) return fail(failure);
    byId("progress").value = (0.9 * loaded) / total;
    byId("loaded").textContent = loaded < total ? `${megabytes(loaded)} of ${megabytes(total)} MB` : "Importing NumPy and tinygrad_edu…";
  };
  python.postMessage(sizes);
  return (message) => new Promise((resolve, reject) => {
    waiting = { resolve, reject };
    if (hasFailed) return fail("it did not load");
    python.postMessage(message);
  });
}

const send = data.runtime ? toWorker(data.runtime) : toServer();
const tab = crypto.getRandomValues(new Uint32Array(3)).join("-"); // so that each has a run of its own
let queue = Promise.resolve();

// Jobs run one at a time, in order, so that each sees what the last one left.
function inTurn(job) {
  const done = queue.then(job).catch((error) => {
    if (!(error instanceof Outage)) throw error;
    pause();
    byId("loading").hidden = true;
    byId("outage").textContent = error.message;
    byId("outage").scrollIntoView({ block: "nearest" });
  });
  queue = done.catch(reportError);
  return done;
}

async function ask(action, details = {}) {
  const reply = JSON.parse(await send(JSON.stringify({ do: action, tab, ...details })));
  byId("loading").hidden = true;
  byId("outage").textContent = "";
  return reply;
}

// For drags and typing: calls that come while the job awaits its turn are served by that one turn.
function coalesced(job) {
  let isWaiting = false;
  return () => {
    if (isWaiting) return;
    isWaiting = true;
    inTurn(() => {
      isWaiting = false;
      return job();
    });
  };
}
