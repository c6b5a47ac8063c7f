// Draws the frames that `record` kept. Nothing is trained or evaluated here.
const { runs, colours, mostNeurons } = data;
const epochs = [...new Set(runs.flatMap((run) => run.frames.map((frame) => frame.epoch)))].sort((a, b) => a - b);
const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const signed = (text) => Array.from(bytes(text), (byte) => byte / 127 - 1);
const themed = (name) => getComputedStyle(document.body).getPropertyValue(name);
const rgb = colours.map((hex) => [1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16)));
const runColour = (i) => colours[(i + 2) % colours.length]; // the first two stand for classes
const player = makePlayer({ count: epochs.length, delay: 140, show });

byId("key").append(runs.some((run) => run.validation.length) ? "Mean loss (dashed: validation)" : "Mean loss");
runs.forEach((run, i) => {
  run.status = element("small", "");
  run.network = element("canvas", "network");
  run.output = element("canvas", "output");
  run.network.hidden = !run.sizes.length;
  const pictures = element("div", "pictures", run.network, run.output);
  byId("runs").append(element("section", "card", element("h2", "", run.name, run.status), pictures));
  byId("key").appendChild(element("b", "", `━ ${run.name}`)).style.color = runColour(i);
});

function show(at) {
  byId("position").textContent = `epoch ${epochs[at]} / ${epochs.at(-1)}`;
  drawCurves(epochs[at]);
  for (const run of runs) {
    const frame = run.frames.findLast((each) => each.epoch <= epochs[at]);
    run.status.textContent = frame.epoch ? `loss ${frame.loss} after ${frame.epoch} epochs` : "before training";
    drawOutput(run, frame);
    if (run.sizes.length) drawNetwork(run, frame);
  }
}

function blank(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `${0.8 * parseFloat(themed("font-size"))}px system-ui, sans-serif`;
  pen.textBaseline = "middle";
  return { pen, width, height };
}

function stroke(pen, points, colour, width, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
  pen.setLineDash(dashes);
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  pen.stroke();
}

// `cells` are [side, strength], in rows from the bottom left.
function paint(pen, cells, x, y, size) {
  const across = Math.sqrt(cells.length);
  const image = new ImageData(across, across);
  cells.forEach(([side, strength], i) => {
    const row = across - 1 - Math.floor(i / across);
    image.data.set([...rgb[side], 255 * strength], 4 * (row * across + (i % across)));
  });
  const small = Object.assign(document.createElement("canvas"), { width: across, height: across });
  small.getContext("2d").putImageData(image, 0, 0);
  pen.drawImage(small, x, y, size, size);
}

function trace(pen, heights, x, y, size, width) {
  const points = heights.map((h, i) => [x + (size * i) / (heights.length - 1), y + (size * (1 - h)) / 2]);
  stroke(pen, points, colours[1], width);
}

function drawOutput(run, frame) {
  const { pen, width } = blank(run.output);
  if (run.isPlane) {
    const levels = Math.floor(256 / frame.sides);
    const cell = (byte) => [Math.floor(byte / levels), 0.08 + (0.45 * (byte % levels)) / levels];
    paint(pen, Array.from(bytes(frame.output), cell), 0, 0, width);
  }
  pen.strokeStyle = themed("--card");
  for (const [x, y, side] of run.points) {
    pen.fillStyle = colours[side];
    pen.beginPath();
    if (side % 2) pen.rect(x * width - 3, (1 - y) * width - 3, 6, 6);
    else pen.arc(x * width, (1 - y) * width, 3.3, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }
  if (!run.isPlane) trace(pen, signed(frame.output), 0, 0, width, 3);
}

function drawNetwork(run, frame) {
  const { pen, width, height } = blank(run.network);
  const counts = run.sizes.map((size) => Math.min(size, mostNeurons));
  const top = 22;
  const pitch = Math.min(64, (height - top) / Math.max(...counts));
  const size = Math.min(pitch - 3, width / counts.length / 2.1);
  const places = counts.map((count, depth) => Array.from({ length: count }, (_, i) => [
    8 + ((width - size - 16) * depth) / (counts.length - 1),
    (top + height) / 2 + pitch * (i - count / 2),
  ]));
  const weights = signed(frame.weights).values();
  places.slice(1).forEach((column, depth) => column.forEach(([x, y]) => places[depth].forEach(([x0, y0]) => {
    const weight = weights.next().value;
    pen.globalAlpha = 0.1 + 0.7 * Math.abs(weight);
    stroke(pen, [[x0 + size, y0 + size / 2], [x, y + size / 2]], colours[Number(weight > 0)], 0.3 + 2 * Math.abs(weight));
  })));
  pen.globalAlpha = 1;
  const maps = signed(frame.maps);
  const each = maps.length / places.flat().length;
  places.flat().forEach(([x, y], i) => {
    const map = maps.slice(i * each, (i + 1) * each);
    if (run.isPlane) paint(pen, map.map((value) => [Number(value > 0), Math.abs(value)]), x, y, size);
    else trace(pen, map.map((value) => 0.85 * value), x, y, size, 1.5);
    Object.assign(pen, { strokeStyle: themed("--edge"), lineWidth: 1 }).strokeRect(x, y, size, size);
  });
  Object.assign(pen, { fillStyle: themed("--soft"), textAlign: "center" });
  run.sizes.forEach((all, depth) => {
    const text = depth === 0 ? "in" : depth === counts.length - 1 ? "out" : all;
    pen.fillText(all > counts[depth] ? `${counts[depth]} of ${all}` : text, places[depth][0][0] + size / 2, 9);
  });
}

function drawCurves(epoch) {
  const { pen, width, height } = blank(byId("curves"));
  const losses = runs.flatMap((run) => [...run.loss, ...run.validation].map(([, loss]) => loss));
  const [low, high] = [Math.min(...losses), Math.max(...losses)];
  const isLog = low > 0 && high > 20 * low;
  const [scale, unscale] = isLog ? [Math.log, Math.exp] : [Number, Number];
  const [left, bottom] = [pen.measureText("0.000000").width + 8, height - 22];
  const x = (e) => left + ((width - left - 4) * e) / epochs.at(-1);
  const y = (loss) => bottom - ((bottom - 10) * (scale(loss) - scale(low))) / (scale(high) - scale(low) || 1);
  Object.assign(pen, { fillStyle: themed("--soft"), textAlign: "right" });
  for (const loss of [low, unscale((scale(low) + scale(high)) / 2), high]) {
    stroke(pen, [[left, y(loss)], [width, y(loss)]], themed("--line"), 1);
    pen.fillText(Number(loss.toPrecision(2)), left - 6, y(loss));
  }
  pen.fillText(`${isLog ? "log scale; " : ""}epochs 0 to ${epochs.at(-1)}`, width, height - 8);
  runs.forEach((run, i) => {
    stroke(pen, run.loss.map(([e, loss]) => [x(e), y(loss)]), runColour(i), 2);
    stroke(pen, run.validation.map(([e, loss]) => [x(e), y(loss)]), runColour(i), 1.5, [5, 4]);
  });
  stroke(pen, [[x(epoch), 0], [x(epoch), bottom]], themed("--ink"), 1.5);
}

setUpTheme(() => show(player.at));
new ResizeObserver(() => show(player.at)).observe(byId("runs"));
player.go(epochs.length - 1);
