// Draws the frames that `record` kept. Nothing is trained or evaluated here.
const { runs, epochs } = data;
const player = makePlayer({ count: epochs.length, delay: 200, show });

document.body.classList.toggle("tall", runs.length > 3);
for (const run of runs) {
  const shown = run.sizes.flatMap((size, depth) =>
    Array.from({ length: Math.min(size, data.mostNeurons) }, (_, k) => (depth ? `L${depth - 1}.n${k}` : `x${k}`)));
  run.choice = element("select", "", new Option("the model", -1), ...shown.map((name, k) => new Option(name, k)));
  run.choice.setAttribute("aria-label", "What to enlarge");
  run.choice.onchange = () => show(player.at);
  [run.status, run.key] = [element("p", "status"), element("p", "key")];
  [run.output, run.network] = [element("canvas", "output"), element("canvas", "network")];
  run.network.hidden = run.choice.hidden = !run.sizes.length;
  run.network.onclick = ({ offsetX, offsetY }) => {
    const { index, distance } = nearest(run.layout.neurons, ({ x, y }) => Math.hypot(x - offsetX, y - offsetY));
    run.choice.value = distance > 40 || index === Number(run.choice.value) ? -1 : index;
    show(player.at);
  };
  const heading = element("header", "", element("h2", "", run.name), run.choice);
  const notes = element("div", "", run.status, element("p", "warning", run.warning), run.key);
  byId("runs").append(element("section", "card run", heading, notes, element("div", "pictures", run.output, run.network)));
  run.legend = byId("key").appendChild(element("b", ""));
}
byId("key").append(`The loss at the start, then each epoch's mean${runs.some((run) => run.curves[1]) ? "; dashed: validation" : ""}`);
byId("help").hidden = !runs.some((run) => run.sizes.length);

function show(at) {
  byId("position").textContent = `epoch ${epochs[at]} / ${epochs.at(-1)}`;
  usePalette();
  for (const [i, run] of runs.entries()) {
    run.colour = colours[(i + 2) % colours.length]; // the first two stand for classes
    run.legend.replaceChildren(tinted("span", `━ ${run.name}`, run.colour));
    run.frame = run.frames.findLast((each) => each.epoch <= epochs[at]);
    const when = run.frame.epoch < epochs[at] ? ` (ended at ${run.frame.epoch})` : run.frame.epoch ? "" : " before training";
    run.status.textContent = `loss ${run.frame.loss}${when}`;
    run.key.replaceChildren(...keyFor(run));
  }
  const { pen, box, x } = drawCurves(byId("curves"), runs, epochs.at(-1));
  stroke(pen, [[x(epochs[at]), box[1]], [x(epochs[at]), box[1] + box[3]]], themed("--ink"), 1.5);
  for (const run of runs) drawRun(run, run.frame, Number(run.choice.value));
}

function keyFor(run) {
  const chosen = Number(run.choice.value);
  if (chosen < 0) return keyOf(run, "validation");
  return [`${run.choice.selectedOptions[0].text} gives ${run.frame.spans?.[chosen] ?? "no numbers"}`];
}

function drawRun(run, frame, chosen) {
  drawOutput(run.output, run, frame.output, { map: frame.maps && neuronMaps(frame)[chosen], boundary: frame.boundary });
  if (!run.sizes.length) return;
  run.layout = layOutNetwork(run.network, run.sizes);
  if (!frame.maps) return;
  drawEdges(run.layout, signed(frame.weights));
  drawNeurons(run.layout, run, frame, chosen);
}

setUpTheme(() => show(player.at));
player.start(epochs.length - 1);
new ResizeObserver(() => show(player.at)).observe(byId("runs"));
