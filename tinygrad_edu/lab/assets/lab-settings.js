// The controls for the settings. Python checks every value; these only offer the usual ones.
const controls = [...document.querySelectorAll("#train [name]")];
const listOf = (text) => text.split(",").filter(Boolean);
const optionsOf = (choices) => Object.entries(choices).map(([value, text]) => new Option(text, value));
const current = () => ({ ...run.settings, ...sent, ...wanted });

function numberOption({ dataset }, value) {
  return new Option((value === "0" && dataset.zero) || value + (dataset.unit ?? ""), value);
}

function toggles(name, press) {
  byId(name).append(...Object.entries(data.choices[name]).map(([value, text]) => (
    Object.assign(element("button", "", text), { type: "button", value, onclick: () => press(value) }))));
}

for (const control of controls) {
  if (control.dataset.menu) control.append(...control.dataset.menu.split(" ").map((value) => numberOption(control, value)));
  else if (control.options) control.append(...optionsOf(data.choices[control.name]));
  control[control.type === "range" ? "oninput" : "onchange"] = () => (control.name === "data" ? chooseData(control.value) : change({ [control.name]: control.name === "stop" ? control.value || "0" : control.value }));
}
document.querySelector("[name=rounds]").max = data.limits.rounds;
byId("settings").onsubmit = (event) => event.preventDefault();
toggles("edges", (edges) => change({ edges }));
toggles("features", (name) => {
  const isOffered = (each) => run.scenery.offered.features.includes(each);
  const given = listOf(current().features);
  const chosen = given.some(isOffered) ? given : [...given, "x"]; // as Python takes it
  const next = chosen.includes(name) ? chosen.filter((each) => each !== name) : [...chosen, name];
  if (next.some(isOffered)) change({ features: next.join() });
  else say("The network needs at least one input.");
});
byId("clear").onclick = () => {
  keepForBack();
  change({ points: "" });
};
byId("show-settings").onclick = ({ target }) => {
  target.ariaPressed = target.ariaPressed !== "true";
  document.querySelector("#settings .lit")?.scrollIntoView({ block: "nearest" });
  (document.querySelector(".panel.lit, #losses.lit") ?? byId("outputs").firstElementChild).scrollIntoView({ block: "start" });
};
byId("fewer").onclick = () => change({ layers: listOf(current().layers).slice(0, -1).join() });
byId("more").onclick = () => {
  const widths = listOf(current().layers);
  change({ layers: [...widths, widths.at(-1) ?? 4].join() });
};

const kindOf = (name) => (["points", "table"].includes(name) ? name : "toy");

function chooseData(name, more = {}) {
  if (name === "table" && !more.table && !current().table) {
    showSettings();
    return openTable();
  }
  keepForBack();
  const held = kindOf(name) === kindOf(current().data) ? {} : { held: undefined };
  change({ data: name, noise: undefined, ...held, ...more });
}

function showSettings() {
  if (!run.settings || Object.keys(wanted).length) return;
  const { settings, scenery } = run;
  for (const control of controls) {
    const value = settings[control.name];
    if (control.options && ![...control.options].some((option) => option.value === value)) control.add(numberOption(control, value));
    control.value = control.name === "stop" && value === "0" ? "" : value;
  }
  for (const option of document.querySelector("[name=loss]").options) option.disabled = !scenery.offered.loss.includes(option.value);
  for (const button of byId("edges").children) button.ariaPressed = button.value === settings.edges;
  for (const button of byId("features").children) {
    button.disabled = !scenery.offered.features.includes(button.value);
    button.ariaPressed = scenery.inputs.includes(button.textContent);
  }
  for (const part of document.querySelectorAll("[data-for]")) part.hidden = ![kindOf(settings.data), settings.rival].includes(part.dataset.for);
  byId("click-help").hidden = byId("worst").hidden = settings.data === "points";
  byId("inputs").textContent = settings.data === "table" ? "Inputs, standardized" : "Inputs";
  byId("round-number").textContent = settings.rounds;
  byId("rival-name").textContent = `Output of ${data.choices.rival[settings.rival]}`;
  byId("rival").hidden = settings.rival === "none";
  byId("train").classList.toggle("paired", settings.rival !== "none");
  showWidths(listOf(settings.layers));
  showLesson();
}

function showWidths(widths) {
  const boxes = byId("widths").children; // those that stay are kept, and so is the keyboard's place
  while (boxes.length > widths.length) byId("widths").lastChild.remove();
  while (boxes.length < widths.length) {
    byId("widths").append(Object.assign(element("input", ""), {
      type: "number", min: 1, max: data.limits.width, ariaLabel: `Width of hidden layer ${boxes.length + 1}`,
      onchange: () => change({ layers: [...boxes].map((box) => box.value || 0).join() }),
    }));
  }
  widths.forEach((width, i) => { boxes[i].value = width; });
  byId("layer-count").textContent = widths.length ? `${widths.length} hidden layer${widths.length > 1 ? "s" : ""}` : "No hidden layer";
}
