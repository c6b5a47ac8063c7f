// Every number was worked out by the engine. This script only decides which ones are in view.
const { boxes, steps, codes, trouble } = data;
const MOST_LINES = 60;
const svg = document.querySelector("#graph svg");
const camera = makeCamera(svg);
const inspector = makeInspector(data, isSecret);
const openBlock = makeBlockDialog(isSecret);
const showEquation = makeMatrices(data);
const orderStep = steps.findIndex((step) => step.phase === "order");
const player = makePlayer({ count: steps.length, delay: 1400, show, intercept: reveal, suffix: () => (byId("predict").checked ? "/predict" : "") });
let revealed = -1; // the step whose answer was asked for

svg.querySelectorAll("title").forEach((title) => title.remove());
svg.setAttribute("tabindex", -1); // Tab goes straight to its nodes
svg.classList.toggle("crowded", svg.querySelectorAll(".edge").length > 60);
boxes.forEach((box, i) => {
  box.edges = box.inputs.map((_, j) => byId(`e${i}-${j}`)).filter(Boolean);
  box.computedAt = box.inputs.length ? steps.findIndex((step) => step.box === i) : 0;
  box.finishedAt = box.inputs.length ? steps.findLastIndex((step) => step.box === i && step.phase === "forward") : 0;
  box.node = byId(`n${i}`);
  if (!box.node || box.role === "constant") return;
  [box.dataText, box.gradText] = [...box.node.querySelectorAll("text")].slice(-2);
  box.gradText.classList.add("grad");
  box.badge = document.createElementNS(svg.namespaceURI, "text");
  box.badge.setAttribute("class", "badge");
  box.badge.setAttribute("text-anchor", "end");
  box.node.append(box.badge);
  box.node.parentNode.append(box.node); // so that Tab takes the nodes in topological order
  box.chip = byId("order").appendChild(element("li", "", box.name));
  box.rank = byId("order").children.length;
  box.chip.onclick = () => jumpTo(i);
  box.node.onclick = () => camera.wasDragged() || choose(i);
  box.node.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose(i);
  };
  box.node.addEventListener("focus", () => box.node.matches(":focus-visible") && camera.follow([box.node]));
  for (const [name, value] of [["tabindex", 0], ["role", "button"], ["aria-label", box.name]]) box.node.setAttribute(name, value);
  if (box.label) box.node.appendChild(document.createElementNS(svg.namespaceURI, "title")).textContent = box.label;
});

function placeBadges() {
  for (const box of boxes.filter((each) => each.badge)) {
    const { x, y, width } = box.node.querySelector("path, polygon").getBBox();
    box.badge.setAttribute("x", x + width - 4);
    box.badge.setAttribute("y", y + 3);
  }
}

// To the node's step in the pass that is showing. A leaf's is where its gradient is completed.
function jumpTo(i) {
  if (player.at < orderStep) return player.go(boxes[i].computedAt);
  const own = steps.findIndex((step, at) => at > orderStep + 1 && step.box === i);
  player.go(own >= 0 ? own : steps.findLastIndex((step) => step.lines.some((line) => line.box === i)));
}

function choose(i) {
  jumpTo(i);
  if (boxes[i].opens) inspector.open(boxes[i].opens, boxes[i].use);
  else if (boxes[i].insides.length) openBlock(boxes[i]);
}

function find(text) {
  if (inspector.open(text)) return true;
  const name = plainName(text);
  const tests = [(box) => box.name === text.trim(), (box) => plainName(box.name) === name, (box) => plainName(box.label || box.name).includes(name)];
  const found = tests.map((test) => boxes.find((box) => boxes[box.shownAs].gradText && test(box))).find(Boolean);
  if (!found) return false;
  const i = found.shownAs;
  player.go(orderStep);
  jumpTo(i);
  camera.follow([boxes[i].node]);
  boxes[i].node.focus({ preventScroll: true });
  return true;
}

// The step at which the first inf or NaN shows.
const troubleStep = trouble.box === null ? 0 : trouble.phase === "forward" ? boxes[trouble.box].computedAt
  : Math.max(orderStep, steps.findIndex((step, at) => at > orderStep + 1 && step.box === trouble.box));

function showTrouble(at, asking) {
  const isHidden = byId("predict").checked && (at < troubleStep || (at === troubleStep && asking));
  const link = element("button", "link", "Show me");
  link.onclick = () => {
    player.go(troubleStep);
    if (boxes[trouble.box].node) camera.follow([boxes[trouble.box].node]);
    if (trouble.opens) inspector.open(trouble.opens, trouble.use);
  };
  byId("trouble").replaceChildren(...(isHidden || !trouble.text ? [] : [trouble.text, trouble.box === null ? "" : link]));
  boxes[trouble.box]?.node?.classList.toggle("troubled", !isHidden);
}

function isAsking() {
  const step = steps[player.at];
  return byId("predict").checked && revealed !== player.at && step.box !== null && (step.lines.length > 0 || step.equation !== null);
}

// Whether a dialog must hide the numbers of this pass, since they are still to be asked for.
function isSecret(phase) {
  return byId("predict").checked && player.at < (phase === "forward" ? orderStep : steps.length - 1);
}

function reveal() {
  if (!isAsking()) return false;
  revealed = player.at;
  show(player.at);
  return true;
}

function show(at) {
  if (revealed !== at) revealed = -1;
  const step = steps[at];
  document.body.className = step.equation ? `${step.phase} matrices` : step.phase;
  byId("position").textContent = `${at + 1} / ${steps.length}`;
  for (const tab of byId("phases").children) tab.setAttribute("aria-current", tab.dataset.phase === step.phase);
  showGraph(at, isAsking());
  showWorking(step, isAsking());
  showEquation(step, isAsking());
  showTrouble(at, isAsking());
  showCode(codes[step.code]);
  byId("working").scrollTop = byId("source").scrollTop = 0;
  followStep();
}

function followStep() {
  const box = boxes[steps[player.at].box];
  // A step about the whole graph opens where the forward pass begins.
  const first = box ?? boxes.find((each) => each.node && each.inputs.length) ?? boxes.at(-1);
  const shown = [first, ...first.inputs.map((i) => boxes[i])];
  const nodes = shown.map((each) => each.node).filter(Boolean);
  camera.follow(nodes.length ? nodes : [boxes.at(-1).node]);
}

function showGraph(at, asking) {
  const step = steps[at];
  const latest = new Map(); // for each box, the last line so far that changed its gradient
  for (const past of steps.slice(0, at + 1)) for (const line of past.lines) latest.set(line.box, line);
  byId("order").classList.toggle("waiting", at < orderStep);
  boxes.forEach((box, i) => {
    if (!box.node) return;
    const [isCurrent, isWaiting] = [step.box === i, box.computedAt > at];
    const isAsked = asking && isCurrent && step.phase === "forward";
    const isUnfinished = box.finishedAt > at;
    for (const shape of [box.node, ...box.edges]) {
      shape.classList.toggle("current", isCurrent && (shape === box.node || at !== orderStep + 1));
      shape.classList.toggle("waiting", isWaiting);
      shape.classList.toggle("secret", isAsked);
    }
    if (!box.gradText) return;
    const line = latest.get(i);
    const isChanged = step.lines.includes(line);
    const isHidden = asking && isChanged;
    const before = at > orderStep && !box.isSummary ? "grad 0" : "";
    box.dataText.textContent = isUnfinished ? "" : isAsked ? "data ?" : box.rows.at(-2);
    box.gradText.textContent = isHidden ? "grad ?" : line ? line.row : before;
    box.node.dataset.grad = line && !isHidden ? line.grad : "";
    box.node.classList.toggle("changed", isChanged);
    box.badge.textContent = at === orderStep ? box.rank : (line?.tally ?? "");
    const isDone = at > orderStep && (step.box === null || i > step.box);
    box.chip.className = isCurrent && at > orderStep ? "current" : isDone ? "done" : "";
    if (isCurrent) byId("order").scrollLeft = box.chip.offsetLeft - byId("order").clientWidth / 2;
  });
}

function showWorking(step, asking, most = MOST_LINES) {
  byId("formula").textContent = step.equation?.formula ?? "";
  byId("open-block").hidden = !boxes[step.box]?.insides.length;
  byId("title").textContent = step.title;
  byId("text").textContent = step.text;
  byId("reveal").hidden = !asking;
  const involved = step.box === null ? (step === steps[0] ? boxes : []) : [step.box, ...boxes[step.box].inputs].map((i) => boxes[i]);
  byId("labels").replaceChildren(...[...new Set(involved)].filter((box) => box.label).map((box) => element("span", "", box.label)));
  const rows = step.lines.slice(0, most).map((line) => {
    const result = element("span", line.result.includes(" ") ? "answer phrase" : "answer", asking ? "?" : line.result);
    const numbers = line.result.includes(" ") ? "" : `${(asking && line.question) || line.numbers} = `.trimStart();
    const row = element("div", line.numbers ? "line" : "line short", element("span", "", line.symbols), element("span", "numbers", ...unbroken(numbers), result));
    if (line.tally && !asking) {
      const shares = line.shares.map((share) => element("b", "", share));
      row.append(element("span", "shares", `${boxes[line.box].name} is shared, and has ${line.tally} contributions:`, ...shares));
    }
    return row;
  });
  const more = element("button", "more", `… and ${step.lines.length - most} more`);
  more.onclick = () => showWorking(step, asking, Infinity);
  if (step.lines.length > most) rows.push(more);
  byId("lines").replaceChildren(...rows);
}

// A line may break between numbers, but never between a minus and its digits.
const unbroken = (text) => text.split(/( )/).map((word) => (word === " " ? word : element("span", "word", word)));

function showCode({ place, text }) {
  byId("place").textContent = place;
  const pieces = text.split(/("""[^]*?"""|#.*|\b(?:def|return|for|in|if|else|while|not|and|or|lambda|raise)\b)/);
  byId("code").replaceChildren(...pieces.map((piece, i) =>
    i % 2 ? element("span", /^["#]/.test(piece) ? "comment" : "keyword", piece) : piece));
}

for (const tab of byId("phases").children) {
  tab.onclick = () => player.go(steps.findIndex((step) => step.phase === tab.dataset.phase));
}
byId("predict").checked = location.hash.endsWith("/predict");
byId("predict").onchange = () => player.go(player.at);
byId("open-block").onclick = () => openBlock(boxes[steps[player.at].box]);
for (const button of document.querySelectorAll(".close")) button.onclick = () => button.closest("dialog").close();
byId("reveal").onclick = reveal;
byId("zoom-in").onclick = () => camera.zoom(1.4);
byId("zoom-out").onclick = () => camera.zoom(1 / 1.4);
byId("zoom-fit").onclick = camera.fit;
// A notebook may lay the page out only later, when its cell comes into view.
new ResizeObserver(() => { placeBadges(); followStep(); }).observe(byId("graph"));
byId("search").oninput = (event) => event.target.setCustomValidity("");
byId("search").onkeydown = (event) => {
  if (event.key !== "Enter" || !event.target.value.trim()) return;
  event.preventDefault();
  const example = data.sheets.length ? data.sheets[0].rows[0].name + data.sheets[0].columns[0] : boxes[0].name;
  event.target.setCustomValidity(find(event.target.value) ? "" : `Nothing has that name. Try ${example}`);
  event.target.reportValidity();
};
setUpTheme(() => show(player.at));
const opening = window.frameElement?.dataset.start; // a step's number or a phase, from the lab
player.start(Number(opening) || steps.findIndex((step) => step.phase === opening));
