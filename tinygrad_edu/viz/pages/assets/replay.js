// Draws the frames that `record` kept. Nothing is trained or evaluated here.
const { runs, epochs } = data;
const runColour = (i) => colours[(i + 2) % colours.length]; // the first two stand for classes
const player = makePlayer({ count: epochs.length, delay: 200, show });
const MARKS = ["●", "■"];

function tinted(tag, text, colour) {
  const made = element(tag, "", text);
  made.style.color = colour;
  return made;
}

document.body.classList.toggle("tall", runs.length > 3);
runs.forEach((run, i) => {
  const shown = run.sizes.flatMap((size, depth) =>
    Array.from({ length: Math.min(size, data.mostNeurons) }, (_, k) => (depth ? `L${depth - 1}.n${k}` : `x${k}`)));
  run.choice = element("select", "", new Option("the model", -1), ...shown.map((name, k) => new Option(name, k)));
  run.choice.setAttribute("aria-label", "What to enlarge");
  run.choice.onchange = () => show(player.at);
  [run.status, run.key] = [element("p", "status"), element("p", "key")];
  [run.output, run.network] = [element("canvas", "output"), element("canvas", "network")];
  run.network.hidden = run.choice.hidden = !run.sizes.length;
  run.network.onclick = ({ offsetX, offsetY }) => {
    const distances = run.centres.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
    const nearest = distances.indexOf(Math.min(...distances));
    run.choice.value = distances[nearest] > 40 || nearest === Number(run.choice.value) ? -1 : nearest;
    show(player.at);
  };
  const heading = element("header", "", element("h2", "", run.name), run.choice);
  const notes = element("div", "", run.status, element("p", "warning", run.warning), run.key);
  byId("runs").append(element("section", "card run", heading, notes, element("div", "pictures", run.output, run.network)));
  byId("key").append(tinted("b", `━ ${run.name}`, runColour(i)));
});
byId("key").append(`The loss at the start, then each epoch's mean${runs.some((run) => run.curves[1]) ? "; dashed: validation" : ""}`);
byId("help").hidden = !runs.some((run) => run.sizes.length);

function show(at) {
  byId("position").textContent = `epoch ${epochs[at]} / ${epochs.at(-1)}`;
  for (const run of runs) {
    run.frame = run.frames.findLast((each) => each.epoch <= epochs[at]);
    const when = run.frame.epoch < epochs[at] ? ` (ended at ${run.frame.epoch})` : run.frame.epoch ? "" : " before training";
    run.status.textContent = `loss ${run.frame.loss}${when}`;
    run.key.replaceChildren(...keyFor(run));
  }
  drawCurves(epochs[at]);
  for (const run of runs) {
    drawOutput(run, run.frame);
    if (run.sizes.length) drawNetwork(run, run.frame);
  }
}

function keyFor(run) {
  const chosen = Number(run.choice.value);
  if (chosen >= 0) return [`${run.choice.selectedOptions[0].text} gives ${run.frame.spans?.[chosen] ?? "no numbers"}`];
  const entries = {
    classes: run.classes.map((name, k) => [`${MARKS[k % 2]} ${name}`, colours[k]]),
    heights: run.heights.map((height, k) => [`● y = ${height}`, colours[k]]),
    curve: [["● data", colours[0]], ["━ model", colours[1]]],
  }[run.kind];
  const shading = run.kind === "curve" ? [] : [element("span", "", "shading: model")];
  const held = run.points[1] ? [element("span", "", "○ validation")] : [];
  return [...entries.map((entry) => tinted("span", ...entry)), ...held, ...shading];
}

function drawOutput(run, frame) {
  const chosen = Number(run.choice.value);
  const isByClass = run.kind === "classes" && !run.isPlane;
  const upTicks = chosen >= 0 && !run.isPlane ? [] : isByClass ? run.classes.map((name, k) => [k, name]) : undefined;
  const names = [run.axes[0], upTicks?.length === 0 ? "" : run.axes[1]];
  const { pen, box, x, y } = chart(run.output, { ranges: run.ranges, names, upTicks, isSquare: run.isPlane });
  const say = (text) => write(pen, text, box[0] + box[2] / 2, box[1] + 14, "center", themed("--grad"));
  if (!frame.output) return say("The model's numbers overflow");
  if (chosen >= 0) return drawMap(pen, run, neuronMaps(run, frame)[chosen], box, 3);
  if (run.kind !== "curve") {
    const cells = run.kind === "classes"
      ? Array.from(bytesOf(frame.output), (byte) => [Math.floor(byte / 25), 0.08 + (0.4 * (byte % 25)) / 24])
      : signed(frame.output).map((height) => twoSided(0.75 * height));
    paint(pen, cells, run.isPlane ? Math.sqrt(cells.length) : cells.length, ...box);
  }
  const radius = Math.max(2.4, Math.min(4.5, box[3] / 85));
  run.points.forEach((points, isHeldOut) => points.forEach((point) => drawPoint(pen, run, x(point[0]), y(point[1]), point[2], radius, isHeldOut)));
  if (run.kind === "curve") {
    const line = frame.output.map((height, i) => [box[0] + (box[2] * i) / (frame.output.length - 1), y(height)]);
    stroke(pen, line, colours[1], 3);
    const above = frame.output.some((height) => height > run.ranges[1][1]);
    const below = frame.output.some((height) => height < run.ranges[1][0]);
    if (above || below) say(`The model leaves the chart ${above ? "↑" : ""}${below ? "↓" : ""}`);
  }
}

function drawPoint(pen, run, x, y, shade, radius, isHeldOut) {
  const [side, strength] = { classes: [shade, 1], heights: twoSided(shade), curve: [0, 1] }[run.kind];
  const colour = `rgb(${rgb[side].map((level) => 244 + strength * (level - 244))})`;
  const rim = run.kind === "heights" ? "#333" : themed("--card");
  Object.assign(pen, isHeldOut ? { fillStyle: themed("--card"), strokeStyle: colour, lineWidth: 1.6 } : { fillStyle: colour, strokeStyle: rim, lineWidth: 0.7 });
  pen.beginPath();
  if (run.kind === "classes" && side % 2) pen.rect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius);
  else pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
  pen.stroke();
}

function drawCurves(epoch) {
  const losses = runs.flatMap((run) => run.curves.flat().map(([, loss]) => loss));
  const positive = losses.filter((loss) => loss > 0);
  const [lowest, highest] = [Math.min(...losses), Math.max(...losses)];
  const isLog = lowest >= 0 && highest > 20 * Math.min(...positive) && (lowest > 0 || runs.some((run) => run.warning));
  const scale = isLog ? (loss) => Math.log10(Math.max(loss, Math.min(...positive))) : Number;
  const [low, high] = [scale(lowest), scale(highest)];
  const slack = 0.05 * (high - low) || 1;
  const range = [low - slack, high + slack];
  const upTicks = ticks(range, 3.5, isLog ? 1 : 0).map((value) => [value, label(isLog ? 10 ** value : value, 6)]);
  const names = ["epoch", isLog ? "loss, log" : "loss"];
  const { pen, box, x, y } = chart(byId("curves"), { ranges: [[0, epochs.at(-1)], range], names, upTicks, leastAcross: 1 });
  for (const [value] of upTicks) stroke(pen, [[box[0], y(value)], [box[0] + box[2], y(value)]], themed("--line"), 1);
  runs.forEach((run, i) => run.curves.forEach((curve, isHeldOut) => {
    stroke(pen, curve.map(([e, loss]) => [x(e), y(scale(loss))]), runColour(i), isHeldOut ? 1.5 : 2, isHeldOut ? [5, 4] : []);
  }));
  stroke(pen, [[x(epoch), box[1]], [x(epoch), box[1] + box[3]]], themed("--ink"), 1.5);
}

setUpTheme(() => show(player.at));
player.start(epochs.length - 1);
new ResizeObserver(() => show(player.at)).observe(byId("runs"));
