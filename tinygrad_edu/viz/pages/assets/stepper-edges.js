// A layer's scalar graph, with the edges lit that make up the chosen entry.
// `fixed` gives the chosen neuron ("i") or input ("j"), or null if the entry involves them all.
function drawScalarEdges(svg, { sizes, edges }, fixed) {
  const MOST_ROWS = 5;
  const [ROW, WIDE] = [44, 27]; // the rows' distance, and half of a node's width
  const [INPUTS, SUMS, OUTPUTS] = [32, 250, 368];

  function shape(tag, className, attributes, text = "") {
    const made = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries({ class: className, ...attributes })) made.setAttribute(name, value);
    made.textContent = text;
    return made;
  }

  // The numbers of the nodes that are drawn, with null for a gap. The chosen one is among them.
  function rowsOf(axis) {
    const count = sizes[axis];
    if (count <= MOST_ROWS) return Array.from({ length: count }, (_, n) => n);
    const middle = fixed(axis) ?? 1;
    if (middle <= 2) return [0, 1, 2, null, count - 1];
    return middle >= count - 3 ? [0, null, count - 3, count - 2, count - 1] : [0, null, middle, null, count - 1];
  }

  const [neurons, inputs] = [rowsOf("i"), rowsOf("j")];
  const height = ROW * Math.max(neurons.length, inputs.length) + 14;
  const heightOf = (rows, n) => height / 2 + 7 + ROW * (rows.indexOf(n) - (rows.length - 1) / 2);
  const isChosen = (axis, n) => (fixed(axis) ?? n) === n;
  const [lines, nodes] = [[], []];
  const edge = (name, isLit, x1, y1, x2, y2) => lines.push(shape("line", isLit ? "lit" : "", { x1, y1, x2, y2, "data-edge": name }));
  const node = (name, role, x, y, wide = WIDE, tall = 12) => nodes.push(
    shape("rect", role, { x: x - wide, y: y - tall, width: 2 * wide, height: 2 * tall, rx: role === "parameter" ? 0 : 7 }), shape("text", "", { x, y }, name));

  for (const i of neurons.filter((n) => n !== null)) {
    const y = heightOf(neurons, i);
    for (const j of inputs.filter((n) => n !== null)) {
      edge(`W[${i},${j}]`, edges.includes("weights") && isChosen("i", i) && isChosen("j", j), INPUTS + WIDE, heightOf(inputs, j), SUMS - WIDE, y);
    }
    edge(`b[${i}]`, edges.includes("bias") && isChosen("i", i), SUMS + 40, y - 21, SUMS + 8, y - 12);
    edge(`σ[${i}]`, edges.includes("activation") && isChosen("i", i), SUMS + WIDE, y, OUTPUTS - WIDE, y);
    node(`z[${i}]`, "", SUMS, y);
    node(`h[${i}]`, "", OUTPUTS, y);
    node(`b[${i}]`, "parameter", SUMS + 62, y - 21, 23, 9);
  }
  for (const j of inputs.filter((n) => n !== null)) node(`x[${j}]`, "input", INPUTS, heightOf(inputs, j));
  for (const [rows, x] of [[inputs, INPUTS], [neurons, SUMS], [neurons, OUTPUTS]]) {
    rows.forEach((n, row) => n === null && nodes.push(shape("text", "", { x, y: heightOf(rows, rows[0]) + ROW * row }, "⋮")));
  }
  const lit = lines.filter((line) => line.classList.contains("lit"));
  for (const line of lit.filter((each) => each.dataset.edge[0] === "W")) {
    // A name goes toward the end at which the lit edges lie apart.
    const share = fixed("j") === null ? 0.24 : fixed("i") === null ? 0.76 : 0.5;
    const along = (from, to) => line[from].baseVal.value + share * (line[to].baseVal.value - line[from].baseVal.value);
    nodes.push(shape("text", "name", { x: along("x1", "x2"), y: along("y1", "y2") }, line.dataset.edge));
  }
  svg.setAttribute("viewBox", `0 0 400 ${height}`);
  svg.replaceChildren(...lines.filter((line) => !lit.includes(line)), ...lit, ...nodes);
}
