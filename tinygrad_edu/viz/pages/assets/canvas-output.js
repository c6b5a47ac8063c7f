// What a model says over a plane or along a line, with the data on top.
const MARKS = ["●", "■"];

function keyOf(scenery, heldOut) {
  const entries = {
    classes: scenery.classes.map((name, k) => [`${MARKS[k % 2]} ${name}`, colours[k]]),
    heights: scenery.heights.map((height, k) => [`● ${scenery.target} = ${height}`, colours[k]]),
    curve: [["● data", colours[0]], ["━ model", colours[1]]],
  }[scenery.kind];
  const shading = scenery.kind === "curve" ? [] : [element("span", "", scenery.kind === "classes" && scenery.isPlane ? "━ boundary" : "shading: model")];
  const held = scenery.points[1] ? [element("span", "", `○ ${heldOut}`)] : [];
  return [...entries.map((entry) => tinted("span", ...entry)), ...held, ...shading];
}

// With a `map`, it shows that neuron in place of the output. `sizes` scale the training points.
function drawOutput(canvas, scenery, output, { map, sizes, boundary, isBlank } = {}) {
  const isByClass = scenery.kind === "classes" && !scenery.isPlane;
  const upTicks = map && !scenery.isPlane ? [] : isByClass ? scenery.classes.map((name, k) => [k, name]) : undefined;
  const names = [scenery.axes[0], upTicks?.length === 0 ? "" : scenery.axes[1]];
  const drawn = chart(canvas, { ranges: scenery.ranges, names, upTicks, isSquare: scenery.isPlane });
  const { pen, box, x, y, em } = drawn;
  const say = (text) => write(pen, text, box[0] + box[2] / 2, box[1] + em, "center", themed("--grad"));
  if (!canvas.width || !canvas.height) return drawn; // as in a notebook's cell that is not on show
  if (map) {
    drawMap(pen, scenery, map, box, 3);
    return drawn;
  }
  if (output && scenery.kind !== "curve") {
    const [cells, shadeOf] = scenery.kind === "classes"
      ? [bytesOf(output), (byte) => [Math.floor(byte / 25), 0.08 + (0.4 * (byte % 25)) / 24]]
      : [signed(output), (height) => twoSided(0.75 * height)];
    pen.globalAlpha = isDark() ? 0.7 : 1;
    paint(pen, cells, shadeOf, scenery.isPlane ? Math.sqrt(cells.length) : cells.length, ...box);
    pen.globalAlpha = 1;
  }
  pen.drawImage(pointLayer(canvas, scenery, sizes, drawn), 0, 0, canvas.clientWidth, canvas.clientHeight);
  if (output && boundary) drawBoundary(drawn, boundary);
  if (isBlank) return drawn;
  if (!output) say("The model's numbers overflow");
  else if (scenery.kind === "curve") {
    stroke(pen, output.map((height, i) => [box[0] + (box[2] * i) / (output.length - 1), y(height)]), colours[1], 3);
    const above = output.some((height) => height > scenery.ranges[1][1]);
    const below = output.some((height) => height < scenery.ranges[1][0]);
    if (above || below) say(`The model leaves the chart ${above ? "↑" : ""}${below ? "↓" : ""}`);
  }
  return drawn;
}

// Four 16-bit shares of the chart for each short line.
function drawBoundary({ pen, box: [left, top, width, height] }, boundary) {
  const shares = new Uint16Array(bytesOf(boundary).buffer);
  pen.beginPath();
  for (let i = 0; i < shares.length; i += 2) {
    pen[i % 4 ? "lineTo" : "moveTo"](left + (width * shares[i]) / 65535, top + height * (1 - shares[i + 1] / 65535));
  }
  Object.assign(pen, { strokeStyle: themed("--ink"), lineWidth: 2, lineCap: "round" }).stroke();
}

// The points stay still while the model moves, and drawing them takes longer than all the rest.
function pointLayer(canvas, scenery, sizes, { box, x, y, em }) {
  const look = [scenery, sizes, colours, devicePixelRatio, canvas.width, canvas.height, ...box];
  const layer = (canvas.pointLayer ??= document.createElement("canvas"));
  if (layer.look?.every((part, i) => part === look[i])) return layer;
  const { pen } = blank(layer, canvas);
  const elbowRoom = Math.min(2, Math.max(1, (150 / scenery.points.flat().length) ** 0.35)); // few points can be larger
  const [radius, card] = [elbowRoom * Math.max(2.4, Math.min(em / 3, box[3] / 85)), themed("--card")];
  const [training, heldOut = []] = scenery.points;
  for (const [a, b, shade] of heldOut) drawPoint(pen, scenery.kind, x(a), y(b), shade, radius, true, card);
  training.forEach(([a, b, shade], i) => drawPoint(pen, scenery.kind, x(a), y(b), shade, radius * (sizes?.[i] ?? 1), false, card));
  return Object.assign(layer, { look });
}

function drawPoint(pen, kind, x, y, shade, radius, isHeldOut, card) {
  const [side, strength] = kind === "classes" ? [shade, 1] : kind === "heights" ? twoSided(shade) : [0, 1];
  const colour = `rgb(${rgb[side].map((level) => 244 + strength * (level - 244))})`;
  const rim = kind === "heights" ? "#333" : card;
  Object.assign(pen, isHeldOut ? { fillStyle: card, strokeStyle: colour, lineWidth: 1.6 } : { fillStyle: colour, strokeStyle: rim, lineWidth: 0.7 });
  pen.beginPath();
  if (kind === "classes" && side % 2) pen.rect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius);
  else pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
  pen.stroke();
}
