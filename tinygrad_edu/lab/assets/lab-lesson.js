// A lesson: its title, and a few steps that each light up some controls and panels.
const PARTS = {
  play: "#play", step: "#step", reset: "#reset", layers: "#depth", features: "#features", edges: "#edges",
  output: "#outputs .panel", losses: "#losses", neurons: "#insides",
};
const isNarrow = matchMedia("(max-width: 700px)");
const lesson = { steps: [], text: null, at: 0, isExplained: false, link: "" };

function readSteps(text) {
  return text.split("\n").filter((line) => line.trim()).map((line) => {
    const [names, action, meaning = ""] = line.split(/(?:^|\s)\|(?=\s|$)/).map((part) => part.trim());
    return { names: names.split(/[\s,]+/).filter(Boolean), action, meaning };
  });
}

function showLesson() {
  const text = view === "train" ? (run.settings?.steps ?? "") : "";
  if (text !== lesson.text) Object.assign(lesson, { text, steps: readSteps(text), at: 0, isExplained: false });
  const { steps, at, isExplained } = lesson;
  const step = steps[at];
  byId("guide").hidden = !step && !note();
  byId("note").textContent = step ? `${note() || "Step"}, ${at + 1} of ${steps.length}.` : note();
  byId("note").classList.toggle("title", Boolean(step));
  byId("action").textContent = (isExplained ? step?.meaning : step?.action) ?? "";
  byId("step-back").hidden = byId("step-next").hidden = byId("restart").hidden = !step;
  byId("step-back").disabled = at === 0 && !isExplained;
  byId("step-next").textContent = step?.meaning && !isExplained ? "Why?" : at === steps.length - 1 ? "Done" : "Next";
  for (const part of document.querySelectorAll(".lit")) part.classList.remove("lit");
  for (const name of step?.names ?? []) document.querySelector(PARTS[name] ?? `[name=${name}]`)?.classList.add("lit");
  byId("show-settings").classList.toggle("lit", Boolean(document.querySelector("#settings .lit")));
  byId("lesson").value = step && note() in data.lessons ? data.lessons[note()] : "";
}

function goToStep(at, isExplained) {
  Object.assign(lesson, { at, isExplained });
  showLesson();
  writeLink();
  showLitParts();
}

function showLitParts() {
  measureGuide();
  document.querySelector("#settings .lit")?.scrollIntoView({ block: "nearest" });
  document.querySelector(".panel.lit, #losses.lit")?.scrollIntoView({ block: isNarrow.matches ? "start" : "nearest" });
}

function endLesson() {
  if (view === "train") change({ note: "", steps: "" });
  else setNote("");
}

// A lesson goes when a setting changes that it does not speak of, for it would no longer be true.
function outdatesLesson(changes) {
  const named = lesson.steps.flatMap((step) => step.names);
  const isFree = (name) => data.onlyShown.includes(name) || named.includes(name) || (!lesson.steps.length && name !== "data");
  return Object.keys(changes).some((name) => !isFree(name));
}

function startLesson(hash) {
  history.pushState(null, "", `#${hash}`);
  followLink(location.href);
}

// On a phone the lesson stays at the top, and the panels must stop below it.
const measureGuide = () => document.body.style.setProperty("--guide", `${byId("guide").offsetHeight}px`);
new ResizeObserver(measureGuide).observe(byId("guide"));
byId("step-next").onclick = () => {
  if (lesson.steps[lesson.at].meaning && !lesson.isExplained) goToStep(lesson.at, true);
  else if (lesson.at < lesson.steps.length - 1) goToStep(lesson.at + 1, false);
  else endLesson();
};
byId("step-back").onclick = () => goToStep(lesson.isExplained ? lesson.at : lesson.at - 1, false);
byId("restart").onclick = () => startLesson(data.lessons[note()] ?? lesson.link);
byId("end-lesson").onclick = endLesson;
byId("lesson").append(...Object.entries(data.lessons).map(([title, hash]) => new Option(title, hash)));
byId("lesson").onchange = ({ target }) => (target.value ? startLesson(target.value) : endLesson());
