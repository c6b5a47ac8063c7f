// A network as a small map for each neuron, and a line for each weight.
function neuronMaps(run, frame) {
  const maps = signed(frame.maps);
  const each = maps.length / frame.spans.length;
  return frame.spans.map((_, i) => maps.slice(i * each, (i + 1) * each));
}

function drawMap(pen, run, map, [x, y, width, height], thickness) {
  if (run.isPlane) return paint(pen, map.map(twoSided), Math.sqrt(map.length), x, y, width, height);
  const points = map.map((h, i) => [x + (width * i) / (map.length - 1), y + (height * (1 - 0.85 * h)) / 2]);
  stroke(pen, points, colours[1], thickness);
}

function drawNetwork(run, frame) {
  const { pen, width, height, em } = blank(run.network);
  const counts = run.sizes.map((size) => Math.min(size, data.mostNeurons));
  const top = 1.4 * em;
  const pitch = Math.min(64, (height - top) / Math.max(...counts));
  const size = Math.min(pitch - 2, width / counts.length / 1.7);
  const margin = 2 * em;
  const places = counts.map((count, depth) => Array.from({ length: count }, (_, i) => [
    margin + ((width - 2 * margin) * depth) / (counts.length - 1) - size / 2,
    (top + height) / 2 + pitch * (i - count / 2),
  ]));
  run.centres = places.flat().map(([x, y]) => [x + size / 2, y + size / 2]);
  if (!frame.maps) return;
  const weights = signed(frame.weights).values();
  places.slice(1).forEach((column, depth) => column.forEach(([x, y]) => places[depth].forEach(([x0, y0]) => {
    const weight = weights.next().value;
    pen.globalAlpha = 0.1 + 0.7 * Math.abs(weight);
    stroke(pen, [[x0 + size, y0 + size / 2], [x, y + size / 2]], colours[Number(weight > 0)], 0.3 + Math.min(2, size / 14) * Math.abs(weight));
  })));
  pen.globalAlpha = 1;
  const maps = neuronMaps(run, frame);
  places.flat().forEach(([x, y], i) => {
    drawMap(pen, run, maps[i], [x, y, size, size], 1.5);
    const isChosen = i === Number(run.choice.value);
    Object.assign(pen, { strokeStyle: themed(isChosen ? "--ink" : "--edge"), lineWidth: isChosen ? 3 : 1 }).strokeRect(x, y, size, size);
  });
  run.sizes.forEach((all, depth) => {
    const text = depth === 0 ? "in" : depth === counts.length - 1 ? "out" : all;
    const hasRoom = width / counts.length > 5 * em;
    write(pen, all > counts[depth] && hasRoom ? `${counts[depth]} of ${all}` : text, places[depth][0][0] + size / 2, em * 0.6);
  });
}
