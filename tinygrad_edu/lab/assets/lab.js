// The page as a whole. It only draws: every number comes from Python's `reply`.
let view = "train";
let isDrawDue = false;
const counter = new Intl.NumberFormat("en");

function showView(name) {
  view = name;
  for (const button of byId("views").children) button.ariaPressed = button.dataset.view === name;
  if (name !== "train") pause();
  inTurn(async () => {
    if (view === "train" && !run.settings && !(await start(history.state?.settings ?? {}))) await start({});
    for (const id of ["train", "differentiate"]) byId(id).hidden = id !== view;
    byId("copy-script").hidden = view !== "train";
    showLesson();
    writeLink();
  });
}

// Replies may come faster than the screen changes.
function redraw() {
  if (isDrawDue) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    if (!run.frame || byId("train").hidden) return;
    usePalette();
    const { epoch, losses, curves, warning } = run.frame;
    const [colour, heldOutColour] = [colours[2], colours[4]];
    refill(byId("epoch"), counter.format(epoch));
    refill(byId("loss-key"), ...losses.map((loss, i) => element("span", "",
      tinted("b", i ? "╍ " : "━ ", i ? heldOutColour : colour), i ? "held out " : "training ", element("b", "loss", loss))));
    showStatus();
    describeInsides();
    describeOutputs(); // all text comes first, so that the page is laid out once
    drawInsides();
    drawOutputs();
    const shown = { curves, colour, heldOutColour, warning, guess: run.scenery.guess };
    drawCurves(byId("curves"), [shown], Math.max(epoch, Number(run.settings.stop), 5), { mayUseLog: false });
  });
}

function showSteps(frame, html) {
  frame.dataset.theme = isDark() ? "dark" : "light";
  frame.srcdoc = html;
}

function followTheme() {
  for (const frame of document.querySelectorAll("iframe")) frame.contentDocument?.documentElement?.classList.toggle("dark", isDark());
  redraw();
}

for (const button of byId("views").children) {
  button.onclick = () => {
    if (button.dataset.view !== view) keepForBack();
    if (button.dataset.view === "differentiate" && !byId("expression").value) setExpression(FIRST_EXPRESSION);
    showView(button.dataset.view);
  };
}
for (const button of document.querySelectorAll("[data-closes]")) button.onclick = () => button.closest("dialog").close();
byId("point-steps").onload = ({ target: { contentWindow, contentDocument } }) => {
  contentWindow.addEventListener("keydown", ({ key }) => key === "Escape" && !contentDocument.querySelector("dialog[open]") && byId("stepper").close());
  if (byId("stepper").open) contentWindow.focus(); // so that the arrow keys step
};
const resizing = new ResizeObserver(redraw);
for (const canvas of document.querySelectorAll("canvas")) resizing.observe(canvas);
setUpTheme(followTheme);
followLink(location.href);
