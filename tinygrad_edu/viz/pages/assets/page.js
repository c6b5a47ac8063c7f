"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// Text only ever enters the page through here or textContent, so it cannot become markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function setUpTheme(redraw = () => {}) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const classes = document.documentElement.classList;
  classes.toggle("dark", system.matches);
  system.addEventListener("change", () => { classes.toggle("dark", system.matches); redraw(); });
  byId("theme")?.addEventListener("click", () => { classes.toggle("dark"); redraw(); });
}

// The buttons, slider and keys. `intercept` may use up a press of Next.
function makePlayer({ count, delay, show, intercept = () => false }) {
  let timer = null;
  const player = { at: 0, go };
  function go(position) {
    player.at = Math.max(0, Math.min(count - 1, position));
    byId("slider").value = player.at;
    byId("back").disabled = player.at === 0;
    byId("next").disabled = player.at === count - 1;
    if (player.at === count - 1) pause();
    show(player.at);
  }
  function pause() {
    clearInterval(timer);
    timer = null;
    byId("play").textContent = "Play";
  }
  const next = () => intercept() || go(player.at + 1);
  const actions = {
    ArrowRight: next,
    ArrowLeft: () => go(player.at - 1),
    Home: () => go(0),
    End: () => go(count - 1),
  };
  byId("slider").max = count - 1;
  byId("slider").oninput = (event) => { pause(); go(Number(event.target.value)); };
  byId("next").onclick = () => { pause(); next(); };
  byId("back").onclick = () => { pause(); actions.ArrowLeft(); };
  byId("play").onclick = () => {
    if (timer) return pause();
    if (player.at === count - 1) go(0);
    timer = setInterval(next, delay);
    byId("play").textContent = "Pause";
  };
  addEventListener("keydown", (event) => {
    if (!(event.key in actions) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    pause();
    actions[event.key]();
  });
  return player;
}
