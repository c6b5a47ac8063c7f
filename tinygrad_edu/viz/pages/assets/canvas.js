// Drawing on a canvas: lines, images, and charts with axes.
const scratches = {}; // a canvas for each size of image
let colours, rgb;
const signed = (text) => new Float32Array(bytesOf(text)).map((byte) => byte / 127 - 1);
const twoSided = (value) => [Number(value > 0), Math.abs(value)];

function usePalette() {
  colours = isDark() ? data.darkColours : data.colours;
  rgb = colours.map((hex) => [1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16)));
}

function blank(canvas, { clientWidth: width, clientHeight: height } = canvas) {
  const pixels = [width, height].map((length) => Math.round(length * devicePixelRatio));
  const pen = canvas.getContext("2d");
  if (pen.reset && canvas.width === pixels[0] && canvas.height === pixels[1]) pen.reset(); // much quicker
  else [canvas.width, canvas.height] = pixels;
  const em = 0.92 * parseFloat(themed("font-size"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: `${em}px system-ui, sans-serif`, textBaseline: "middle" });
  return { pen, width, height, em };
}

function write(pen, text, x, y, textAlign = "center", fillStyle = themed("--soft")) {
  Object.assign(pen, { textAlign, fillStyle }).fillText(text, x, y);
}

function stroke(pen, points, colour, width, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
  pen.setLineDash(dashes);
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  pen.stroke();
  pen.setLineDash([]);
}

// `cells` are in rows from the bottom left, and `shadeOf` gives each one's [side, strength].
function paint(pen, cells, shadeOf, across, ...box) {
  const rows = cells.length / across;
  const image = new ImageData(across, rows);
  const pixels = image.data;
  for (let i = 0; i < cells.length; i++) {
    const shade = shadeOf(cells[i]);
    const at = 4 * ((rows - 1 - Math.floor(i / across)) * across + (i % across));
    for (let part = 0; part < 3; part++) pixels[at + part] = rgb[shade[0]][part];
    pixels[at + 3] = 255 * shade[1];
  }
  const small = (scratches[[across, rows]] ??= Object.assign(document.createElement("canvas"), { width: across, height: rows }));
  small.getContext("2d").putImageData(image, 0, 0);
  pen.drawImage(small, ...box);
}

// The sign in front takes the colour. The words keep the page's own, which is easier to read.
function tinted(tag, text, colour) {
  const sign = element("bdi", "", text[0]);
  sign.style.color = colour;
  return element(tag, "", sign, text.slice(1));
}

// The index of the item whose place is nearest, and how far that is.
function nearest(items, distanceOf) {
  const distances = items.map(distanceOf);
  const distance = distances.reduce((least, each) => Math.min(least, each), Infinity);
  return { index: distances.indexOf(distance), distance };
}

function label(x, digits = 9) {
  const rounded = Number(x.toPrecision(digits));
  const isPlain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e5);
  return isPlain ? String(rounded) : rounded.toExponential().replace("+", "");
}

// Round numbers between low and high, at most about `count` of them.
function ticks([low, high], count, least = 0) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(least, power * [1, 2, 5, 10].find((k) => k * power >= rough));
  const first = Math.ceil(low / step);
  const found = Array.from({ length: Math.max(0, Math.floor(high / step) - first + 1) || 0 }, (_, i) => (first + i) * step);
  return found.length < 2 && step > least && count < 6 ? ticks([low, high], count + 1, least) : found; // one gives no scale
}

function shortened(pen, text, room) {
  while (text.length > 2 && pen.measureText(text).width > room) text = `${text.slice(0, -2)}…`;
  return text;
}

// Draws the axes. Returns the box inside them, and the place of each number in it.
function chart(canvas, { ranges, names, upTicks, isSquare = false, leastAcross = 0, mark }) {
  const { pen, width, height, em } = blank(canvas);
  const widthOf = (text) => pen.measureText(text).width;
  const ups = (upTicks ?? ticks(ranges[1], Math.max(4.5, height / (4.5 * em))).map((value) => [value, label(value)]))
    .map(([value, text]) => [value, shortened(pen, text, width / 4)]);
  const upWidth = Math.max(...ups.map(([, text]) => widthOf(text)), 0);
  const isNameBelow = widthOf(names[0]) > 3.5 * em || (isSquare && height > width);
  const longest = Math.max(...ticks(ranges[0], 5, leastAcross).map((value) => widthOf(label(value))), 0);
  const overhang = Math.max(mark ? 1.8 * em : 1.4 * em, longest / 2 + 0.6 * em); // of the last tick's label
  let left = upWidth + (names[1] ? 1.8 : 0.6) * em;
  const room = [width - left - overhang - 2 - (isNameBelow ? 0 : widthOf(names[0])), height - (isNameBelow ? 3.3 : 2) * em];
  const [wide, tall] = isSquare ? [Math.min(room[0], 1.35 * room[1]), Math.min(room[1], 1.1 * room[0])] : room;
  const top = em / 2 + (room[1] - tall) / 2;
  left += (room[0] - wide) / 2;
  const x = (value) => left + (wide * (value - ranges[0][0])) / (ranges[0][1] - ranges[0][0]);
  const y = (value) => top + tall - (tall * (value - ranges[1][0])) / (ranges[1][1] - ranges[1][0]);
  const line = top + tall + 0.8 * em;
  for (const [value, text] of ups) write(pen, text, left - 5, y(value), "right");
  if (mark) write(pen, mark[1], left + wide + 3, y(mark[0]), "left"); // a height, named at the right
  const count = Math.min(Math.max(4.5, wide / (5 * em)), wide / (longest + em / 2));
  for (const value of ticks(ranges[0], count, leastAcross)) write(pen, label(value), x(value), line);
  if (isNameBelow) write(pen, shortened(pen, names[0], wide), left + wide / 2, line + 1.3 * em);
  else write(pen, names[0], left + wide + overhang, line, "left");
  pen.save();
  pen.translate(left - upWidth - 1.2 * em, top + tall / 2);
  pen.rotate(-Math.PI / 2);
  write(pen, shortened(pen, names[1], height), 0, 0);
  pen.restore();
  const box = [left, top, wide, tall];
  Object.assign(pen, { strokeStyle: themed("--line"), lineWidth: 1 }).strokeRect(...box);
  pen.beginPath();
  pen.rect(left - 1, top - 1, wide + 2, tall + 2);
  pen.clip();
  return { pen, box, x, y, em };
}
