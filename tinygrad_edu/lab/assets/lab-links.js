// The address holds the settings, so a link is a lesson.
const MOST_WRITES = 9; // of the address in three seconds; browsers refuse a flood, as from a drag
let expressionNote = "";
let recentWrites = 0;
let isLinkStale = false;
let refusedFor = null; // a link that was refused stays on show, to be put right, until the settings change

const note = () => (view === "train" ? (run.settings?.note ?? "") : expressionNote);

function link() {
  let held = { expression: byId("expression").value, at: place([...variableRows.keys()].filter((name) => variables.has(name))), note: note() };
  if (view === "train") {
    held = { ...run.settings };
    if (held.data !== "points") delete held.points;
    if (held.data !== "table") for (const name of ["table", "target"]) delete held[name];
  }
  if (!held.note) delete held.note;
  return `${location.href.split("#")[0]}#${String(new URLSearchParams(held)).replaceAll("%2C", ",")}`;
}

function writeLink() {
  isLinkStale = recentWrites >= MOST_WRITES;
  if (isLinkStale || (view === "train" && (!run.settings || run.settings === refusedFor))) return;
  history.replaceState(null, "", link());
  recentWrites += 1;
  setTimeout(() => {
    recentWrites -= 1;
    if (isLinkStale) writeLink();
  }, 3000);
}

function followLink(address) {
  const given = Object.fromEntries(new URLSearchParams(new URL(address).hash.slice(1)));
  pause();
  if ("expression" in given) {
    expressionNote = (given.note ?? "").slice(0, data.limits.note);
    setExpression(given);
    return showView("differentiate");
  }
  inTurn(async () => {
    if (!(await start(given))) {
      const cause = run.mistake;
      await start(run.settings ?? {});
      refusedFor = run.settings;
      history.replaceState(null, "", address);
      say(`This link was refused: ${cause}`);
    }
    showView("train");
  });
}

function showNote() {
  byId("note").textContent = note();
  const isThis = (hash) => hash && new URLSearchParams(hash).get("note") === note();
  byId("lesson").value = Object.values(data.lessons).find(isThis) ?? "";
}

function setNote(text) {
  if (view === "train") return change({ note: text });
  expressionNote = text;
  showNote();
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

byId("lesson").append(...Object.entries(data.lessons).map(([title, hash]) => new Option(title, hash)));
byId("lesson").onchange = ({ target }) => {
  if (target.value) location.hash = target.value;
  else setNote("");
};
byId("link-note").maxLength = data.limits.note;
byId("link-note").oninput = ({ target }) => {
  setNote(target.value);
  inTurn(() => {
    byId("link-text").value = link();
    byId("link").querySelector(".copied").textContent = "Press Copy when the sentence is ready.";
  });
};
byId("copy-again").onclick = () => inTurn(() => offer(byId("link"), link()));
byId("share").onclick = () => {
  byId("link-note").value = note();
  const hasTable = view === "train" && run.settings.data === "table";
  byId("link-holds").textContent = hasTable ? "The link holds your table's chosen columns." : "";
  byId("copy-again").click();
};
byId("copy-script").onclick = () => {
  pause();
  inTurn(async () => {
    const reply = await ask("script");
    return reply.script ? void offer(byId("script"), reply.script) : take(reply);
  });
};
addEventListener("hashchange", ({ newURL }) => followLink(newURL));
