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

// As replaceChildren, but the browser lays the page out again only if something has changed.
function refill(parent, ...children) {
  const fresh = parent.cloneNode();
  fresh.append(...children);
  if (!fresh.isEqualNode(parent)) parent.replaceChildren(...fresh.childNodes);
}

function bytesOf(text) {
  const letters = atob(text);
  return new Uint8Array(letters.length).map((_, i) => letters.charCodeAt(i));
}

const themed = (name) => getComputedStyle(document.body).getPropertyValue(name);
const isDark = () => document.documentElement.classList.contains("dark");
const isFramed = window !== top;

// On a phone the page is one tall column, so its frame grows to hold it.
if (window.frameElement) {
  const given = frameElement.style.height;
  new ResizeObserver(() => {
    const isTall = getComputedStyle(document.body).getPropertyValue("--is-tall");
    frameElement.style.height = isTall ? `${Math.ceil(document.body.offsetHeight) + 4}px` : given;
  }).observe(document.body);
}

// Reads it, or sets it. A sandboxed frame or a private window may have no storage.
function remembered(name, value) {
  try {
    return value ? localStorage.setItem(name, value) : localStorage.getItem(name);
  } catch (error) {
    if (error instanceof DOMException) return null;
    throw error;
  }
}

function setUpTheme(redraw = () => {}) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const classes = document.documentElement.classList;
  const given = window.frameElement?.dataset.theme; // by a page of ours that holds this one
  const chosen = given ?? remembered("tinygrad_edu theme");
  classes.toggle("dark", chosen ? chosen === "dark" : system.matches);
  if (given) return byId("theme").remove();
  system.addEventListener("change", () => { classes.toggle("dark", system.matches); redraw(); });
  byId("theme")?.addEventListener("click", () => {
    remembered("tinygrad_edu theme", classes.toggle("dark") ? "dark" : "light");
    redraw();
  });
}

// The buttons, slider and keys. `intercept` may use up a press of Next, and `suffix` adds to the address.
function makePlayer({ count, delay, show, intercept = () => false, suffix = () => "" }) {
  let timer = null;
  const player = { at: 0, go, start: (usual) => go((/^#(\d+)/.exec(location.hash)?.[1] ?? usual + 1) - 1) };
  // The address keeps the position, so a reload comes back to it. Browsers refuse a flood of writes.
  function keepPosition() {
    if (!isFramed && (!timer || delay >= 500)) history.replaceState(null, "", `#${player.at + 1}${suffix()}`);
  }
  function go(position) {
    player.at = Math.max(0, Math.min(count - 1, position));
    byId("slider").value = player.at;
    byId("back").disabled = player.at === 0;
    byId("next").disabled = player.at === count - 1;
    if (player.at === count - 1) pause();
    keepPosition();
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
    PageDown: next, // as a presenter's remote sends
    ArrowLeft: () => go(player.at - 1),
    PageUp: () => go(player.at - 1),
    Home: () => go(0),
    End: () => go(count - 1),
  };
  byId("slider").max = count - 1;
  byId("slider").oninput = (event) => { pause(); go(Number(event.target.value)); };
  byId("next").onclick = () => { pause(); next(); };
  byId("back").onclick = () => { pause(); actions.ArrowLeft(); };
  byId("play").onclick = () => {
    if (timer) {
      pause();
      return keepPosition();
    }
    if (player.at === count - 1) go(0);
    timer = setInterval(next, delay);
    byId("play").textContent = "Pause";
  };
  addEventListener("keydown", (event) => {
    if (!(event.key in actions) || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.target.closest?.("input[type=search], input[type=number], select, dialog")) return;
    event.preventDefault();
    pause();
    actions[event.key]();
  });
  return player;
}
