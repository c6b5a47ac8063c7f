// The network's picture, with the gradient flowing back, and the weight that is being inspected.
let layout;

const picked = () => {
  const [depth, index] = byId("neuron").value.split(",").map(Number);
  return { depth, index, input: Number(byId("input").value) };
};

// Its place in `parameters()`: neuron by neuron, the weights and then the bias.
function weightNumber() {
  const [{ depth, index, input }, { sizes }] = [picked(), run.scenery];
  const before = sizes.slice(1, depth).reduce((sum, size, i) => sum + size * (sizes[i] + 1), 0);
  return before + index * (sizes[depth - 1] + 1) + input;
}

function listNeurons() {
  const { sizes, inputs } = run.scenery;
  const neurons = sizes.flatMap((size, depth) => Array.from({ length: size }, (_, index) => (
    { depth, index, name: depth ? `L${depth - 1}.n${index}` : `input ${inputs[index]}` })));
  const shown = neurons.filter(({ index }) => index < data.mostNeurons);
  byId("enlarged").replaceChildren(new Option("the network", -1), ...shown.map(({ name }, i) => new Option(name, i)));
  byId("neuron").replaceChildren(...neurons.filter(({ depth }) => depth).map(({ depth, index, name }) => new Option(name, [depth, index])));
  listInputs(0);
}

function listInputs(input) {
  const count = run.scenery.sizes[picked().depth - 1];
  byId("input").replaceChildren(...Array.from({ length: count + 1 }, (_, i) => new Option(i < count ? `w${i}` : "b", i)));
  byId("input").value = Math.min(input, count);
  Object.assign(byId("weight"), { value: "" }).dataset.isFilled = "";
}

const inspect = coalesced(async () => take(await ask("inspect", { weight: weightNumber() })));

function drawInsides() {
  const { scenery, frame } = run;
  const longest = Math.max(...scenery.inputs.map((name) => name.length));
  layout = layOutNetwork(byId("network"), scenery.sizes, { left: 2.6 + 0.45 * longest, right: 1.2, bottom: 4.4 });
  const { pen, size, neurons, edges, columns, em } = layout;
  const [ink, grad] = [themed("--ink"), themed("--grad")];
  const isFlow = run.settings.edges === "gradients";
  if (isFlow && frame.gradients) {
    pen.lineDashOffset = performance.now() / 40; // while it trains, the dashes run back
    const strengths = signed(frame.gradients).map((share) => share ** 2); // or most look alike
    drawEdges(layout, strengths, () => grad, playing && edges.length < 400 ? [9, 3] : []);
  } else if (!isFlow && frame.weights) drawEdges(layout, signed(frame.weights));
  const { depth, index, input } = picked();
  const edge = edges.find(({ from, to }) => to.depth === depth && to.index === index && from.index === input);
  if (edge) stroke(pen, edge.ends, ink, 2.5, [1.5, 3.5]);
  columns[0].forEach(({ x, y }, i) => write(pen, scenery.inputs[i], x - size / 2 - 0.3 * em, y, "right", ink));
  if (frame.maps) drawNeurons(layout, scenery, frame, Number(byId("enlarged").value));
  for (const { x, y } of neurons.filter((neuron) => frame.dead?.[neuron.depth - 1]?.[neuron.index])) {
    for (const slant of [1, -1]) stroke(pen, [-size / 2, size / 2].map((along) => [x + along, y + slant * along]), grad, 2);
  }
  if (frame.layerGradients) drawLayerGradients(frame, grad);
}

function drawLayerGradients({ layerGradients, layerBars }, colour) {
  const { pen, columns, height, em } = layout;
  const [gap, floor, tallest] = [columns[1][0].x - columns[0][0].x, height - 1.3 * em, 2.7 * em];
  const wide = Math.min(0.7 * gap, 4 * em);
  signed(layerBars).forEach((share, i) => {
    const [middle, size, tall] = [columns[i][0].x + gap / 2, layerGradients[i], Math.max(1, share * tallest)];
    Object.assign(pen, { fillStyle: colour }).fillRect(middle - wide / 2, floor - tall, wide, tall);
    const text = gap > 4.4 * em || !size ? label(size, 2) : size.toExponential(0).replace("+", "");
    const isCrowded = gap < 2.9 * em && (layerGradients.length - i) % 2 === 0;
    if (!isCrowded) write(pen, text, middle, height - 0.55 * em, "center", colour);
  });
}

function describeInsides() {
  const [{ frame }, isFlow, grad] = [run, run.settings.edges === "gradients", "var(--grad)"];
  const hidden = frame.dead?.flat() ?? [];
  const dead = hidden.filter(Boolean).length;
  refill(byId("dead"),
    !frame.maps ? "The neurons' numbers overflow"
      : dead ? tinted("span", `✕ ${dead} of ${hidden.length} dead: flat at every training point`, grad)
        : "Each square maps a neuron. None is dead.");
  const isCut = run.scenery.sizes.some((size) => size > data.mostNeurons);
  const span = frame.gradientSpan?.map((size) => label(size, 1)).join(" to ");
  const edges = isFlow
    ? [tinted("span", `━ |∂L/∂w|, ${span ?? "overflows"}`, grad)]
    : [tinted("span", "━ w > 0", colours[1]), tinted("span", "━ w < 0", colours[0])];
  refill(byId("edge-key"), ...edges, tinted("span", "▮ mean |∂L/∂w| in a batch, log scale", grad),
    element("span", "", isCut ? `${data.mostNeurons} of each layer are drawn` : ""));
  showWeight(frame.weight);
}

// While the box has the keyboard, training must not write over it. It never shows another weight.
function showWeight({ number, data: text, grad }) {
  const box = byId("weight");
  const isPicked = number === weightNumber();
  const hasKeyboard = document.activeElement === box;
  if (!isPicked) inspect();
  else if (!hasKeyboard || !box.dataset.isFilled) {
    Object.assign(box, { value: text }).dataset.isFilled = "yes";
    if (hasKeyboard) box.select(); // or the next key would be added to a number that came late
  }
  refill(byId("weight-grad"), isPicked ? `grad ${grad}` : "");
}

function distanceToEdge({ ends: [[x0, y0], [x1, y1]] }, x, y) {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = Math.max(0, Math.min(1, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy)));
  return Math.hypot(x0 + along * dx - x, y0 + along * dy - y);
}

function pick({ depth, index }, input) {
  byId("neuron").value = [depth, index];
  listInputs(input);
  inspect();
}

byId("network").onclick = ({ offsetX, offsetY }) => {
  const neuron = nearest(layout.neurons, ({ x, y }) => Math.max(Math.abs(x - offsetX), Math.abs(y - offsetY)));
  const edge = nearest(layout.edges, (each) => distanceToEdge(each, offsetX, offsetY));
  if (neuron.distance <= layout.size / 2 + 2) {
    byId("enlarged").value = neuron.index === Number(byId("enlarged").value) ? -1 : neuron.index;
    if (layout.neurons[neuron.index].depth) pick(layout.neurons[neuron.index], Infinity);
  } else if (edge.distance < 15) pick(layout.edges[edge.index].to, layout.edges[edge.index].from.index);
  redraw();
};
byId("neuron").onchange = byId("input").onchange = () => pick(picked(), picked().input);
byId("weight").oninput = ({ target }) => { target.dataset.isFilled = "yes"; };
byId("weight").onblur = () => inTurn(redraw);
byId("weight").onchange = ({ target }) => {
  const details = { weight: weightNumber(), data: target.value };
  say("");
  inTurn(async () => take(await ask("edit", details)));
};
