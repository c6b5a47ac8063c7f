// What the stepper's panels share: numbers as text and as heat maps, tables and dialogs.
const numbersIn = (text) => new Float64Array(bytesOf(text).buffer);
const short = (x) => (Number.isFinite(x) ? String(Number(x.toPrecision(4))).replace(/^(-?\d{7,})$/, () => x.toExponential(3)) : String(x));
const largestOf = (numbers) => numbers.reduce((most, x) => (Number.isFinite(x) ? Math.max(most, Math.abs(x)) : most), 0);
const tableRow = (tag, cells, className = "") => element("tr", className, ...cells.map((text) => element(tag, "", text)));

// Fills the canvas with a cell for each number, and returns the pen, for marks on top.
function drawHeatMap(canvas, height, width, numberAt, largest) {
  const image = new ImageData(width, height);
  for (let i = 0; i < height; i++) {
    for (let j = 0; j < width; j++) {
      const x = numberAt(i, j);
      const colour = !Number.isFinite(x) ? [255, 0, 255, 255] : [...(x > 0 ? [230, 140, 0] : [0, 114, 178]), (255 * Math.abs(x)) / (largest || 1)];
      image.data.set(colour, 4 * (i * width + j));
    }
  }
  const cells = Object.assign(document.createElement("canvas"), { width, height });
  cells.getContext("2d").putImageData(image, 0, 0);
  [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
  const pen = Object.assign(canvas.getContext("2d"), { imageSmoothingEnabled: false, strokeStyle: themed("--ink"), lineWidth: devicePixelRatio });
  pen.drawImage(cells, 0, 0, canvas.width, canvas.height);
  return pen;
}

// The row and the column of the heat map's cell under a click.
function cellAt({ target, offsetX, offsetY }, height, width) {
  const place = (share, count) => Math.max(0, Math.min(count - 1, Math.floor(share * count)));
  return [place(offsetY / target.clientHeight, height), place(offsetX / target.clientWidth, width)];
}

function openDialog(dialog) {
  if (dialog.open) return;
  dialog.showModal();
  if (isFramed) dialog.scrollIntoView({ block: "nearest" }); // a tall frame's middle may be off screen
}

// One spelling for a name, so that model.layers[0].Neurons[3].w[5] finds L0.n3.w5.
function plainName(name) {
  const text = name.toLowerCase().replace(/\s/g, "").replace(/^(model|net|self)\./, "");
  return text.replace(/\b(l)ayers\[(\d+)\]|\b(n)eurons\[(\d+)\]|\b(w)\[(\d+)\]/g, "$1$2$3$4$5$6");
}
