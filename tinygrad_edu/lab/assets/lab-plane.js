// The data with each model's output, and what a click on it does.
let plane; // the chart as last drawn
let cursor = [0.5, 0.5]; // the keyboard's, as shares of the chart's width and height

function describeOutputs() {
  const { scenery, frame, rival } = run;
  const span = frame.spans?.[Number(byId("enlarged").value)];
  refill(byId("marks"), span ? `It gives ${span}` : (frame.marks ?? ""));
  refill(byId("key"), ...(span ? [scenery.isPlane ? "Orange is above zero, and blue below." : "Its output along x."] : keyOf(scenery, "held out")));
  refill(byId("rival-marks"), rival?.marks ?? "");
  refill(byId("rival-text"), rival?.text ?? "");
}

function drawOutputs() {
  const { scenery, frame, rival } = run;
  const chosen = Number(byId("enlarged").value);
  const map = chosen >= 0 && frame.maps && neuronMaps(frame)[chosen];
  plane = drawOutput(byId("output"), scenery, frame.output, { map, boundary: frame.boundary, isBlank: Boolean(frame.hint) });
  if (byId("output").matches(":focus-visible")) {
    const [[x, y], reach] = [cursorPlace(), plane.em];
    stroke(plane.pen, [[x - reach, y], [x + reach, y]], themed("--ink"), 2);
    stroke(plane.pen, [[x, y - reach], [x, y + reach]], themed("--ink"), 2);
  }
  if (rival?.output) drawOutput(byId("rival-output"), scenery, rival.output, { sizes: rival.sizes, boundary: rival.boundary });
  else blank(byId("rival-output"));
}

const cursorPlace = () => cursor.map((share, axis) => plane.box[axis] + share * plane.box[axis + 2]);

function clickAt(x, y, reach) {
  const shares = [(x - plane.box[0]) / plane.box[2], 1 - (y - plane.box[1]) / plane.box[3]];
  if (shares.some((share) => share < 0 || share > 1)) return;
  const closest = (points) => nearest(points, ([a, b]) => Math.hypot(plane.x(a) - x, plane.y(b) - y));
  const tool = run.settings.data === "points" ? byId("tool").value : "step";
  const clicked = current().points.split(/\s+/).filter(Boolean);
  if (tool === "step") {
    const points = run.scenery.points.flat();
    const { index, distance } = closest(points);
    if (distance < reach) stepThrough(points[index].slice(0, 2));
  } else if (tool === "erase") {
    const { index, distance } = closest(clicked.map((point) => point.split(",").map(Number)));
    if (distance < reach) change({ points: clicked.filter((_, i) => i !== index).join(" ") });
  } else {
    const place = run.scenery.ranges.map(([low, high], axis) => Number((low + shares[axis] * (high - low)).toFixed(2)));
    change({ points: [...clicked, [...place, tool]].join(" ") });
  }
}

function stepThrough(place) {
  pause();
  inTurn(async () => {
    const reply = await ask("step_point", { place, asMatrices: byId("as-matrices").checked });
    byId("as-matrices").onchange = () => stepThrough(place);
    if (!reply.html) return take(reply);
    byId("point").textContent = reply.title;
    showSteps(byId("point-steps"), reply.html);
    if (!byId("stepper").open) byId("stepper").showModal();
  });
}

byId("output").onclick = ({ offsetX, offsetY }) => clickAt(offsetX, offsetY, 3 * plane.em);
byId("output").onkeydown = (event) => {
  const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (move) cursor = cursor.map((share, axis) => Math.max(0.02, Math.min(0.98, share + 0.04 * move[axis])));
  else if (event.key === "Enter" || event.key === " ") clickAt(...cursorPlace(), Infinity);
  else return;
  event.preventDefault();
  redraw();
};
byId("output").onfocus = byId("output").onblur = byId("enlarged").onchange = () => redraw();
byId("worst").onclick = () => stepThrough([]);
