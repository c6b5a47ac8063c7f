// A layer's step as a matrix equation. One entry is chosen: neuron i, input j and example k.
function makeMatrices({ numbers, noun }) {
  const MOST_TERMS = 5;
  const LONGEST_SIDE = 12; // of a heat map, in rem
  const chosen = { i: 0, j: 0, k: 0 };
  const stored = new Map();
  let equation;
  let isAsking;

  function numbersOf({ stored: id }) {
    if (!stored.has(id)) stored.set(id, { all: numbersIn(numbers[id].data), gaps: new Set(numbers[id].gaps) });
    return stored.get(id);
  }

  // Null where the graph has no such node.
  function entry(matrix, place) {
    const index = [...matrix.axes].sort().reduce((sum, axis) => sum * equation.sizes[axis] + place[axis], 0);
    return numbersOf(matrix).gaps.has(index) ? null : numbersOf(matrix).all[index];
  }

  const isHidden = (matrix) => isAsking && (matrix === equation.parts[0] || matrix.isShare);
  const entryText = (matrix, place) => (isHidden(matrix) ? "?" : entry(matrix, place) === null ? "·" : short(entry(matrix, place)));
  const placeOf = ({ axes }, row, column) => ({ [axes[0]]: row, [axes[1] ?? "none"]: column });
  // An entry takes part if it agrees with the chosen one along the axes that it shares with the result.
  const isFixed = (axis) => equation.parts[0].axes.includes(axis);
  const takesPart = (matrix, place) => [...matrix.axes].every((axis) => !isFixed(axis) || place[axis] === chosen[axis]);

  function choose(place) {
    Object.assign(chosen, place);
    draw();
  }

  function numberTable(matrix) {
    const [height, width] = matrix.shape;
    const rows = Array.from({ length: height }, (_, row) => element("tr", "", ...Array.from({ length: width }, (_, column) => {
      const place = placeOf(matrix, row, column);
      const cell = element("td", takesPart(matrix, place) ? "lit" : "", entryText(matrix, place));
      return Object.assign(cell, { onclick: () => choose(place) });
    })));
    return element("table", height > 5 ? "tall" : "", ...rows);
  }

  function paint(canvas, matrix) {
    const [height, width] = matrix.shape;
    const numberAt = (row, column) => (isHidden(matrix) ? 0 : (entry(matrix, placeOf(matrix, row, column)) ?? 0));
    const pen = drawHeatMap(canvas, height, width, numberAt, largestOf(numbersOf(matrix).all));
    const span = (axis, count, length) => (axis && isFixed(axis) ? [(chosen[axis] * length) / count, length / count] : [0, length]);
    const [[top, tall], [left, wide]] = [span(matrix.axes[0], height, canvas.height), span(matrix.axes[1], width, canvas.width)];
    pen.lineWidth *= 1.5;
    pen.strokeRect(left, top, wide, tall);
    canvas.onclick = (event) => choose(placeOf(matrix, ...cellAt(event, height, width)));
  }

  function figure(matrix) {
    const caption = element("figcaption", "", element("b", "", matrix.name), ` ${matrix.shape.join("×")}`);
    if (matrix.isSmall) return element("figure", "matrix", caption, numberTable(matrix));
    // One scale for all sides, so that the shapes of a product can be seen to fit.
    const unit = Math.min(1.1, LONGEST_SIDE / Math.max(...Object.values(equation.sizes)));
    const side = (count) => `${Math.max(Math.min(4, 0.5 + 0.6 * count), count * unit)}rem`;
    const canvas = element("canvas", "");
    Object.assign(canvas.style, { height: side(matrix.shape[0]), width: side(matrix.shape[1]) });
    const scale = isHidden(matrix) ? "?" : `±${Number(largestOf(numbersOf(matrix).all).toPrecision(2))}`;
    return element("figure", "matrix", caption, canvas, element("small", "", scale));
  }

  function entryName(matrix, place) {
    const axes = [...matrix.axes].sort().filter((axis) => axis !== "k" || equation.sizes.k > 1);
    return `${matrix.name.replace("ᵀ", "")}[${axes.map((axis) => place[axis]).join(",")}]`;
  }

  // The chosen entry as a sum over scalar edges: first in symbols, then in numbers.
  function showSum(most) {
    const terms = equation.terms.flatMap((factors) => {
      const free = [...factors[0].axes].find((axis) => !isFixed(axis));
      return Array.from({ length: free ? equation.sizes[free] : 1 }, (_, n) => ({ factors, place: { ...chosen, [free]: n } }));
    });
    const shown = terms.length <= most ? terms : [...terms.slice(0, most - 2), null, terms.at(-1)];
    const spell = (write, sign) => {
      const sum = shown.map((term) => term?.factors.map((factor) => write(factor, term.place)).join(sign) ?? "…").join(" + ");
      return equation.function ? `${equation.function}(${sum})` : sum;
    };
    const bracketed = (matrix, place) => entryText(matrix, place).replace(/^-.*/, equation.function ? "$&" : "($&)");
    const result = equation.parts[0];
    const more = Object.assign(element("button", "link", `All ${terms.length} terms`), { onclick: () => showSum(Infinity) });
    byId("entry").replaceChildren(
      element("div", "", `${entryName(result, chosen)} = ${spell(entryName, "·")}`),
      element("div", "", ...unbroken(`= ${spell(bracketed, " × ")} = `), element("span", "answer", entryText(result, chosen)), shown === terms ? "" : more));
  }

  function draw() {
    const parts = equation.parts.map((part) => (part.name ? figure(part) : element("span", "sign", part)));
    byId("equation").replaceChildren(...parts);
    byId("equation").classList.toggle("crowded", equation.parts.reduce((sum, part) => sum + (part.isSmall ? part.shape[1] : 0), 0) > 6);
    equation.parts.forEach((part, n) => part.name && !part.isSmall && paint(parts[n].querySelector("canvas"), part));
    for (const axis of "ijk") {
      const box = Object.assign(byId(`choose-${axis}`), { value: chosen[axis], max: equation.sizes[axis] - 1 });
      box.parentNode.hidden = !isFixed(axis) || equation.sizes[axis] < 2;
    }
    showSum(MOST_TERMS);
    drawScalarEdges(byId("edges"), equation, (axis) => (isFixed(axis) ? chosen[axis] : null));
  }

  for (const axis of "ijk") {
    byId(`choose-${axis}`).onchange = ({ target }) => choose({ [axis]: Math.max(0, Math.min(Number(target.max), Math.round(target.value))) });
  }
  byId("noun").textContent = noun;
  return function show(step, asking) {
    [equation, isAsking] = [step.equation, asking];
    if (!equation) return;
    for (const axis of "ijk") chosen[axis] = Math.min(chosen[axis], equation.sizes[axis] - 1);
    draw();
  };
}
