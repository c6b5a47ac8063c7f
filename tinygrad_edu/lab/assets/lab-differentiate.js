// A typed expression, with a slider for each of its variables.
const FIRST_EXPRESSION = { expression: "tanh(w*x + b)", at: "w=0.5 x=2 b=-0.5" };
const SETTLED = 250; // milliseconds with no change, after which the stepper follows
const WIDE = 680; // points, past which the graph takes a row of its own
const narrow = matchMedia("(max-width: 700px)");
const variables = new Map(); // each name's number as text; a name that is deleted keeps its own
let variableRows = new Map();
let linkedPlace = null; // as a link gave it, until Python has read it
let settling;

const place = (names = variables.keys()) => [...names].map((name) => `${name}=${variables.get(name)}`).join(" ");

function setExpression({ expression, at = "" }) {
  byId("expression").value = expression;
  variables.clear();
  variableRows.clear();
  byId("variables").replaceChildren();
  linkedPlace = at;
  differentiate();
}

const differentiate = coalesced(async () => {
  const [expression, isLinked] = [byId("expression").value, linkedPlace !== null];
  const at = linkedPlace ?? place();
  const reply = await ask("differentiate", { expression, at, isTall: narrow.matches });
  if (linkedPlace !== (isLinked ? at : null)) return; // another link has been followed meanwhile
  if (reply.variables || reply.error?.startsWith("expected NAME=")) linkedPlace = null;
  const mistake = reply.error ?? reply.mistake ?? "";
  byId("slip").textContent = mistake;
  byId("expression").ariaInvalid = Boolean(mistake);
  byId("differentiate").classList.toggle("stale", Boolean(mistake));
  if (reply.variables) showVariables(reply.variables, reply.checks, isLinked);
  writeLink();
  clearTimeout(settling);
  if (mistake) return;
  byId("value").textContent = `Its value is ${reply.value}`;
  byId("graph").innerHTML = reply.graph; // Graphviz's own SVG, where names are escaped
  const svg = byId("graph").querySelector("svg");
  svg.querySelectorAll("title").forEach((title) => title.remove());
  svg.style.setProperty("--width", svg.viewBox.baseVal.width);
  // Not while dragging, or the slider would move from under the pointer.
  if (byId("steps").dataset.expression !== expression) byId("differentiate").classList.toggle("wide", svg.viewBox.baseVal.width > WIDE);
  if (isLinked) await followWithStepper(expression, at);
  else settling = setTimeout(() => inTurn(() => followWithStepper(expression, at)), SETTLED);
});

async function followWithStepper(expression, at) {
  const { html } = await ask("step_expression", { expression, at });
  const frame = byId("steps");
  const position = frame.dataset.expression === expression && frame.contentDocument.getElementById("slider")?.value;
  Object.assign(frame.dataset, { expression, start: position || 0 });
  if (html) showSteps(frame, html);
}

function variableRow(name) {
  const slider = Object.assign(element("input", ""), { type: "range", step: 0.05, ariaLabel: `Drag ${name}` });
  const box = Object.assign(element("input", ""), { type: "number", step: "any", ariaLabel: name });
  const cells = [element("span", "result backprop"), element("span", "result"), element("span", "result verdict"), element("p", "result")];
  const show = (number) => {
    const reach = Math.max(3, Math.ceil(Math.abs(number)));
    Object.assign(slider, { min: -reach, max: reach }).value = number;
  };
  slider.oninput = box.oninput = ({ target }) => {
    if (target.value === "") return; // half typed
    variables.set(name, target.value);
    if (target === box) show(Number(box.value));
    else box.value = slider.value;
    differentiate();
  };
  show((box.value = variables.get(name)));
  return { row: element("div", "variable", element("b", "", name), slider, box, ...cells), cells };
}

function showVariables(found, checks, isLinked) {
  for (const [name, number] of found) if (!variables.has(name)) variables.set(name, String(number));
  const names = found.map(([name]) => name);
  if (isLinked || names.join() !== [...variableRows.keys()].join()) {
    variableRows = new Map(names.map((name) => [name, variableRow(name)]));
    const heading = element("div", "variable", ...["", "", "", "backprop", "finite difference"].map((text) => element("span", "", text)));
    byId("variables").replaceChildren(...(names.length ? [heading] : []), ...[...variableRows.values()].map(({ row }) => row));
  }
  names.forEach((name, i) => {
    const { cells } = variableRows.get(name);
    const [backprop, numeric, status, reason] = checks?.[i] ?? ["", "", "", ""];
    const texts = [backprop, numeric === "nan" ? "none" : numeric, { ok: "✓", wrong: "✕", undecided: "?" }[status] ?? "", reason && `${status}: ${reason}`];
    texts.forEach((text, k) => { cells[k].textContent = text; });
    cells[2].classList.toggle("doubtful", status !== "ok");
  });
}

byId("expression").oninput = differentiate;
narrow.addEventListener("change", () => view === "differentiate" && differentiate());
