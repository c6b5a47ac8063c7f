// The address holds the settings, so a link is a lesson.
const MOST_WRITES = 9; // of the address in three seconds; browsers refuse a flood, as from a drag
const LONGEST_LINK = 2000; // that is safe to send
let expressionNote = "";
let recentWrites = 0;
let isLinkStale = false;
let refusedFor = null; // a link that was refused stays on show, to be put right, until the settings change

const note = () => (view === "train" ? (run.settings?.note ?? "") : expressionNote);

function link() {
  let held = { expression: byId("expression").value, at: linkedPlace ?? place([...variableRows.keys()].filter((name) => variables.has(name))), note: note() };
  if (view === "train") {
    held = { ...run.settings };
    if (held.data !== "points") delete held.points;
    if (held.data !== "table") for (const name of ["table", "target"]) delete held[name];
  }
  for (const name of ["note", "steps"]) if (!held[name]) delete held[name];
  return `${location.href.split("#")[0]}#${String(new URLSearchParams(held)).replaceAll("%2C", ",")}`;
}

function writeLink() {
  isLinkStale = recentWrites >= MOST_WRITES;
  if (isLinkStale || (view === "train" && (!run.settings || run.settings === refusedFor))) return;
  // These stay with the tab's history, so that a reload keeps them, also on Differentiate.
  const step = { at: lesson.at, isExplained: lesson.isExplained, link: lesson.link };
  history.replaceState({ settings: run.settings ?? history.state?.settings, step }, "", link());
  recentWrites += 1;
  setTimeout(() => {
    recentWrites -= 1;
    if (isLinkStale) writeLink();
  }, 3000);
}

// Back then returns to what is on show now.
function keepForBack() {
  history.pushState(history.state, "", location.href);
}

function followLink(address) {
  const step = history.state?.step;
  const given = Object.fromEntries(new URLSearchParams(new URL(address).hash.slice(1)));
  pause();
  if ("expression" in given) {
    expressionNote = (given.note ?? "").slice(0, data.limits.note);
    setExpression(given);
    return showView("differentiate");
  }
  inTurn(async () => {
    Object.assign(lesson, { text: null, link: new URL(address).hash.slice(1) }); // back to its first step
    if (!(await start(given))) {
      const cause = run.mistake;
      await start(run.settings ?? {});
      refusedFor = run.settings;
      history.replaceState(null, "", address);
      say(`This link was refused: ${cause}`);
    }
    showView("train");
    inTurn(() => {
      if (!lesson.steps.length) return;
      if (step?.at < lesson.steps.length) Object.assign(lesson, step);
      goToStep(lesson.at, lesson.isExplained);
    });
  });
}

function setNote(text) {
  if (view === "train") return change({ note: text });
  expressionNote = text;
  showLesson();
  writeLink();
}

// It stays on show as well, since a page that is not https may not use the clipboard.
async function offer(dialog, text) {
  const [box, status] = [dialog.querySelector("textarea"), dialog.querySelector(".copied")];
  box.value = text;
  if (!dialog.open) dialog.showModal();
  const isCopied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
  status.textContent = isCopied ? "It is on the clipboard." : "It is selected: copy it with Ctrl-C or ⌘C.";
  if (!isCopied) box.select();
  box.scrollTop = 0;
}

function showLink() {
  const address = link();
  byId("link-text").value = address;
  const tooLong = `This link has ${counter.format(address.length)} characters. Mail and chat programs may cut one of over ${counter.format(LONGEST_LINK)}, so send it in a file, or put it on a web page.`;
  byId("link-problem").textContent = run.mistake.startsWith("step") ? run.mistake : address.length > LONGEST_LINK ? tooLong : "";
  byId("copy-again").disabled = run.mistake.startsWith("step");
  return address;
}

byId("link-note").maxLength = data.limits.note;
byId("link-note").oninput = byId("link-steps").oninput = ({ target }) => {
  if (target.id === "link-note") setNote(target.value);
  else change({ steps: target.value });
  inTurn(() => {
    lesson.link = new URL(showLink()).hash.slice(1);
    byId("link").querySelector(".copied").textContent = "Press Copy when the words are ready.";
  });
};
byId("copy-again").onclick = () => inTurn(() => offer(byId("link"), showLink()));
byId("share").onclick = () => {
  byId("link-note").value = note();
  byId("link-steps").value = run.settings?.steps ?? "";
  for (const part of document.querySelectorAll(".for-train")) part.hidden = view !== "train";
  const hasTable = view === "train" && run.settings.data === "table";
  byId("link-holds").textContent = hasTable ? "The link holds your table's chosen columns." : "";
  inTurn(() => offer(byId("link"), showLink()));
};
byId("copy-script").onclick = () => {
  pause();
  inTurn(async () => {
    const reply = await ask("script");
    return reply.script ? void offer(byId("script"), reply.script) : take(reply);
  });
};
addEventListener("hashchange", ({ newURL }) => followLink(newURL));
