// The run as Python last described it, and the buttons that move it on.
const run = { settings: null, scenery: null, frame: null, rival: null, mistake: "" };
let wanted = {}; // changes to the settings that Python has yet to see
let sent = {}; // and those that it has yet to answer
let playing = null; // stands for the latest press of Play, so that an earlier one stops

// Takes in a reply. Returns it if all went well.
async function take(reply) {
  if (reply.isLost) {
    pause();
    await take(await ask("start", { settings: run.settings }));
    return void say("The server no longer had this run, so it has started over.");
  }
  if (reply.error) return void say(reply.error);
  Object.assign(run, reply);
  if (reply.scenery) listNeurons();
  if (reply.settings) {
    say("");
    writeLink();
  }
  if (run.frame.hasDiverged) pause();
  redraw();
  return reply;
}

function say(mistake) {
  run.mistake = mistake;
  showStatus();
}

function showStatus() {
  refill(byId("status"), run.mistake || (run.frame?.hint ?? run.frame?.warning ?? ""));
}

const sendChanges = coalesced(async () => {
  [sent, wanted] = [wanted, {}];
  try {
    await take(await ask("change", { settings: current() }));
  } finally {
    sent = {};
    showSettings(); // which puts back whatever was refused
  }
});

// A setting that is given as undefined gets its usual value.
function change(settings) {
  Object.assign(wanted, outdatesLesson(settings) ? { note: "", steps: "" } : {}, settings);
  sendChanges();
}

async function start(settings) {
  const reply = await take(await ask("start", { settings }));
  if (reply) showSettings();
  return reply;
}

// Returns how many epochs were done, or NaN if it cannot go on.
async function train(epochs) {
  const before = run.frame.epoch;
  const reply = await ask("train", { epochs });
  if (!Object.keys(reply).length) return 0;
  return (await take(reply)) && !run.frame.hasDiverged ? run.frame.epoch - before : NaN;
}

// Pauses on reaching the epoch to stop at. From there, Play goes on past it.
async function trainToStop(epochs) {
  const left = Number(run.settings.stop) - run.frame.epoch;
  const done = await train(left > 0 ? Math.min(epochs, left) : epochs);
  if (left > 0 && done === left) pause();
  return done;
}

async function play() {
  const thisPress = (playing = {});
  byId("play").textContent = "Pause";
  say("");
  for (let owed = 1, last = performance.now(); playing === thisPress;) {
    const [speed, now] = [Number(run.settings.speed), performance.now()];
    owed = speed ? Math.min(owed + (speed * (now - last)) / 1000, 1 + speed / 10) : 1e6;
    last = now;
    if (owed < 1 || document.hidden) await new Promise(requestAnimationFrame);
    else await inTurn(async () => { if (playing === thisPress) owed -= await trainToStop(Math.floor(owed)); });
    if (Number.isNaN(owed)) pause();
  }
}

function pause() {
  playing = null;
  byId("play").textContent = "Play";
}

byId("play").onclick = () => (playing ? pause() : play());
byId("step").onclick = () => {
  pause();
  say("");
  inTurn(async () => {
    while ((await train(1)) === 0); // a large epoch takes several messages
  });
};
byId("reset").onclick = () => {
  pause();
  inTurn(() => start(run.settings));
};
