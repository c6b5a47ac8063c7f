// A network as a small map for each neuron, and a line for each weight.
function neuronMaps(frame) {
  const maps = signed(frame.maps);
  const each = maps.length / frame.spans.length;
  return frame.spans.map((_, i) => maps.subarray(i * each, (i + 1) * each));
}

function drawMap(pen, scenery, map, [x, y, width, height], thickness) {
  if (scenery.isPlane) return paint(pen, map, twoSided, Math.sqrt(map.length), x, y, width, height);
  const points = Array.from(map, (h, i) => [x + (width * i) / (map.length - 1), y + (height * (1 - 0.85 * h)) / 2]);
  stroke(pen, points, colours[1], thickness);
}

// Where the shown neurons and edges go, each in the order that a frame has them. Margins are in em.
function layOutNetwork(canvas, sizes, { left = 2, right = 2, bottom = 0 } = {}) {
  const { pen, width, height, em } = blank(canvas);
  const counts = sizes.map((size) => Math.min(size, data.mostNeurons));
  const [top, floor] = [1.4 * em, height - bottom * em];
  const pitch = Math.min(4.8 * em, (floor - top) / Math.max(...counts));
  const size = Math.min(pitch - Math.max(2, 0.3 * (pitch - 30)), width / counts.length / 1.7);
  const [first, last] = [(left - 2) * em + Math.max(2 * em, size / 2 + 2), width - Math.max(right * em, size / 2 + 2)];
  const columns = counts.map((count, depth) => Array.from({ length: count }, (_, index) => ({
    depth, index,
    x: first + ((last - first) * depth) / (counts.length - 1),
    y: (top + floor) / 2 + pitch * (index + 0.5 - count / 2),
  })));
  const edges = columns.slice(1).flatMap((column, depth) => column.flatMap((to) => columns[depth].map((from) => (
    { from, to, ends: [[from.x + size / 2, from.y], [to.x - size / 2, to.y]] }))));
  return { pen, width, height, em, size, sizes, columns, neurons: columns.flat(), edges };
}

// `strengths` run from -1 to 1.
function drawEdges({ pen, edges, size, em }, strengths, colourOf = (strength) => colours[Number(strength > 0)], dashes = []) {
  const faintest = edges.length < 200 ? 0.2 : 0.1;
  edges.forEach(({ ends }, i) => {
    const strength = Math.abs(strengths[i]);
    pen.globalAlpha = faintest + (0.8 - faintest) * strength;
    stroke(pen, ends, colourOf(strengths[i]), 3 * faintest + Math.min(em / 5, size / 14) * strength, dashes);
  });
  pen.globalAlpha = 1;
}

function drawNeurons({ pen, width, em, size, sizes, columns, neurons }, scenery, frame, chosen) {
  const [maps, ink, edge] = [neuronMaps(frame), themed("--ink"), themed("--edge")];
  neurons.forEach(({ x, y }, i) => {
    const box = [x - size / 2, y - size / 2, size, size];
    drawMap(pen, scenery, maps[i], box, 1.5);
    Object.assign(pen, { strokeStyle: i === chosen ? ink : edge, lineWidth: i === chosen ? 3 : 1 }).strokeRect(...box);
  });
  columns.forEach((column, depth) => {
    const text = depth === 0 ? "in" : depth === columns.length - 1 ? "out" : sizes[depth];
    const hasRoom = width / columns.length > 5 * em;
    write(pen, sizes[depth] > column.length && hasRoom ? `${column.length} of ${sizes[depth]}` : text, column[0].x, em * 0.6);
  });
}
