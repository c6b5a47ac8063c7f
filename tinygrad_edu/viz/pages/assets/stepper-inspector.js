// A layer's weights and gradients as heat maps, and one neuron's terms.
function makeInspector({ sheets, inputs, noun }, isSecret) {
  const options = (names) => names.map((name, i) => new Option(name, i));
  let sheet;

  function drawMap(key, row, column) {
    const isHidden = key === "grad" && isSecret("backward");
    const rows = sheet.rows.map((each) => numbersIn(each[key]));
    const largest = largestOf(rows.map(largestOf));
    const [width, height] = [sheet.columns.length, rows.length];
    const canvas = byId(`${key}-map`);
    const pen = drawHeatMap(canvas, height, width, (i, j) => (isHidden ? 0 : rows[i][j]), largest);
    const [w, h] = [canvas.width / width, canvas.height / height];
    pen.strokeRect(0, row * h, canvas.width, h);
    pen.lineWidth *= 3;
    if (column >= 0) pen.strokeRect(column * w, row * h, w, h);
    const size = sheet.rows[0].nonlin ? `${height} × ${width - 1} and the biases` : `${height} × ${width}`;
    byId(`${key}-key`).textContent = isHidden ? "Predict first hides the gradients until the last step"
      : `${key === "data" ? "Weights" : "Gradients"}, ${size}, up to ±${short(largest)}`;
    canvas.onclick = (event) => showRow(...cellAt(event, height, width), Number(byId("use").value));
  }

  // Each use of a neuron is five numbers in a row.
  function usesOf(row) {
    const numbers = numbersIn(row.uses);
    return Array.from({ length: numbers.length / 5 }, (_, i) => {
      const [number, x, z, h, delta] = numbers.subarray(5 * i, 5 * i + 5);
      return { number, x, z, h, delta };
    });
  }

  function showRow(index, column = -1, useNumber = 0) {
    const row = sheet.rows[index];
    const uses = usesOf(row);
    const use = uses.find((each) => each.number === useNumber) ?? uses[0];
    const forward = (x) => (isSecret("forward") ? "?" : short(x));
    const backward = (x) => (isSecret("backward") ? "?" : short(x));
    const isShared = uses.length > 1;
    const which = isShared ? `${noun} ${use.number}` : "";
    byId("row").value = index;
    byId("use").replaceChildren(...uses.map(({ number }) => new Option(`${noun} ${number}`, number)));
    Object.assign(byId("use"), { value: use?.number, hidden: !isShared });
    byId("sum").textContent = !use ? "" : `${isShared ? `In ${which}, the` : "The"} terms sum to ${forward(use.z)}, and `
      + `${row.nonlin}(${forward(use.z)}) = ${forward(use.h)}. The sum's grad is ${backward(use.delta)}.`;
    const [w, grad, x] = [numbersIn(row.data), numbersIn(row.grad), use && [...numbersIn(inputs[use.x]), 1]];
    const columns = [["data", (i) => short(w[i])]];
    if (use) columns.push([isShared ? `input in ${which}` : "input", (i) => forward(x[i])], ["term", (i) => forward(w[i] * x[i])]);
    if (isShared) columns.push([`grad from ${which}`, (i) => backward(x[i] === 0 ? 0 : use.delta * x[i])]);
    columns.push([isShared ? `grad from all ${uses.length}` : "grad", (i) => backward(grad[i])]);
    const lines = sheet.columns.map((name, i) => tableRow("td", [row.name + name, ...columns.map(([, cell]) => cell(i))], i === column ? "found" : ""));
    byId("table").replaceChildren(tableRow("th", ["", ...columns.map(([title]) => title)]), ...lines);
    byId("terms").scrollTop = 0;
    lines[column]?.scrollIntoView({ block: "nearest" });
    for (const key of ["data", "grad"]) drawMap(key, index, column);
  }

  // Opens the sheet, the row or the cell of this name. Returns whether there is one.
  function open(text, useNumber = 0) {
    const name = plainName(text);
    for (const each of sheets) {
      const columns = each.columns.map(plainName);
      const columnIn = (row) => (name.startsWith(plainName(row.name)) ? columns.indexOf(name.slice(plainName(row.name).length)) : -1);
      const isCell = (row) => columnIn(row) >= 0;
      const index = each.rows.findIndex((row) => plainName(row.name) === name || isCell(row));
      if (index < 0 && plainName(each.name) !== name) continue;
      sheet = each;
      byId("sheet").textContent = sheet.name;
      byId("row").replaceChildren(...options(sheet.rows.map((row) => row.name)));
      openDialog(byId("inspector"));
      showRow(Math.max(0, index), index < 0 ? -1 : columnIn(sheet.rows[index]), useNumber);
      return true;
    }
    return false;
  }

  byId("row").onchange = byId("use").onchange = () => showRow(Number(byId("row").value), -1, Number(byId("use").value));
  return { open };
}
