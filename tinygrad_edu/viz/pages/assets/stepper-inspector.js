// A layer's weights and gradients as heat maps, and one neuron's terms.
function makeInspector({ sheets, inputs }) {
  const numbersIn = (text) => new Float64Array(bytesOf(text).buffer);
  const short = (x) => (Number.isFinite(x) ? String(Number(x.toPrecision(4))).replace(/^(-?\d{7,})$/, () => x.toExponential(3)) : String(x));
  const options = (names) => names.map((name, i) => new Option(name, i));
  let sheet;

  function drawMap(key, row, column) {
    const rows = sheet.rows.map((each) => numbersIn(each[key]));
    const largest = rows.reduce((most, each) => each.reduce((m, x) => (Number.isFinite(x) ? Math.max(m, Math.abs(x)) : m), most), 0);
    const [width, height] = [sheet.columns.length, rows.length];
    const image = new ImageData(width, height);
    rows.forEach((each, i) => each.forEach((x, j) => {
      const colour = !Number.isFinite(x) ? [255, 0, 255, 255] : [...(x > 0 ? [230, 140, 0] : [0, 114, 178]), (255 * Math.abs(x)) / (largest || 1)];
      image.data.set(colour, 4 * (i * width + j));
    }));
    const cells = Object.assign(document.createElement("canvas"), { width, height });
    cells.getContext("2d").putImageData(image, 0, 0);
    const canvas = byId(`${key}-map`);
    [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
    const pen = Object.assign(canvas.getContext("2d"), { imageSmoothingEnabled: false, strokeStyle: themed("--ink"), lineWidth: devicePixelRatio });
    const [w, h] = [canvas.width / width, canvas.height / height];
    pen.drawImage(cells, 0, 0, canvas.width, canvas.height);
    pen.strokeRect(0, row * h, canvas.width, h);
    pen.lineWidth *= 3;
    if (column >= 0) pen.strokeRect(column * w, row * h, w, h);
    byId(`${key}-key`).textContent = `${key === "data" ? "Weights" : "Gradients"}, ${height} × ${width}, up to ±${short(largest)}`;
    canvas.onclick = (event) => showRow(Math.floor((event.offsetY / canvas.clientHeight) * height), Math.floor((event.offsetX / canvas.clientWidth) * width));
  }

  function showRow(index, column = -1, useIndex = 0) {
    const row = sheet.rows[Math.min(index, sheet.rows.length - 1)];
    const use = row.uses[useIndex] ?? row.uses[0];
    byId("row").value = index;
    byId("use").replaceChildren(...options(row.uses.map((_, i) => `use ${i + 1}`)));
    Object.assign(byId("use"), { value: Math.max(0, row.uses.indexOf(use)), hidden: row.uses.length < 2 });
    byId("sum").textContent = use?.text ?? "";
    const [w, grad, x] = [numbersIn(row.data), numbersIn(row.grad), use && [...numbersIn(inputs[use.x]), 1]];
    const line = (tag, cells, className = "") => element("tr", className, ...cells.map((text) => element(tag, "", text)));
    const lines = sheet.columns.map((name, i) => {
      const numbers = use ? [w[i], x[i], w[i] * x[i], grad[i]] : [w[i], grad[i]];
      return line("td", [row.name + name, ...numbers.map(short)], i === column ? "found" : "");
    });
    byId("table").replaceChildren(line("th", use ? ["", "data", "input", "term", "grad"] : ["", "data", "grad"]), ...lines);
    byId("terms").scrollTop = 0;
    lines[column]?.scrollIntoView({ block: "nearest" });
    for (const key of ["data", "grad"]) drawMap(key, index, column);
  }

  // Opens the sheet, the row or the cell of this name. Returns whether there is one.
  function open(name, useIndex = 0) {
    for (const each of sheets) {
      const columnIn = (row) => (name.startsWith(row.name) ? each.columns.indexOf(name.slice(row.name.length)) : -1);
      const index = each.rows.findIndex((row) => row.name === name || columnIn(row) >= 0);
      if (index < 0 && each.name !== name) continue;
      sheet = each;
      byId("sheet").textContent = sheet.name;
      byId("row").replaceChildren(...options(sheet.rows.map((row) => row.name)));
      if (!byId("inspector").open) {
        byId("inspector").showModal();
        if (isFramed) byId("inspector").scrollIntoView({ block: "nearest" }); // a tall frame's middle may be off screen
      }
      showRow(Math.max(0, index), index < 0 ? -1 : columnIn(sheet.rows[index]), useIndex);
      return true;
    }
    return false;
  }

  byId("row").onchange = byId("use").onchange = () => showRow(Number(byId("row").value), -1, Number(byId("use").value));
  byId("close").onclick = () => byId("inspector").close();
  return { open };
}
