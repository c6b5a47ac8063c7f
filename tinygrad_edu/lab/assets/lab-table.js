// The dialog for a pasted or dropped table. Python reads it, and this shows what it understood.
const columnMenus = [...byId("columns").querySelectorAll(".column")];
let tableChoices = {}; // what the user has said about it
let tableRead;
let tableInUse = null; // the text and the choices that gave the table in the settings

// With no text, it opens on the table that is in use.
function openTable(text) {
  pause();
  const { table = "", target } = run.settings ?? {};
  if (text !== undefined || !table) [byId("table-text").value, tableChoices] = [text ?? "", {}];
  else if (tableInUse?.table === table) [byId("table-text").value, tableChoices] = [tableInUse.text, tableInUse.choices];
  else {
    const lines = table.split("\n");
    const chosen = lines[0].split("\t").map((_, i) => i);
    const kept = lines.map((_, i) => i + 1);
    [byId("table-text").value, tableChoices] = [table, { chosen, target, header: 1, decimal: ".", kept }];
  }
  showTable({});
  if (!byId("table").open) byId("table").showModal();
  byId("table-text").setSelectionRange(0, 0);
  byId("table-text").focus();
  readTable();
}

function chooseForTable(choices) {
  tableChoices = { ...tableChoices, ...choices };
  byId("use-table").disabled = true;
  readTable();
}

function showTable(reply) {
  tableRead = reply;
  const problem = reply.error ?? reply.mistake ?? reply.doubt;
  Object.assign(byId("table-status"), { textContent: problem ?? reply.summary ?? "", className: problem ? "mistake" : "figures" });
  byId("answers").replaceChildren(...(reply.answers ?? []).map(([text, choices]) => (
    Object.assign(element("button", "", text), { onclick: () => chooseForTable(choices) }))));
  byId("use-table").disabled = !reply.table;
  byId("columns").hidden = byId("preview").hidden = !reply.columns;
  if (!reply.columns) return;
  const chosen = reply.chosen.length === 3 ? reply.chosen : [reply.chosen[0], -1, reply.chosen[1]];
  columnMenus.forEach((menu, i) => {
    menu.replaceChildren(...(i === 1 ? [new Option("(none)", -1)] : []), ...optionsOf(reply.columns));
    menu.value = chosen[i];
  });
  byId("header").replaceChildren(new Option("none", 0), ...reply.lines.map(([line, text]) => new Option(`line ${line}: ${text}`, line)));
  for (const name of ["target", "header", "decimal"]) byId(name).value = reply[name];
  showPreview(reply, chosen);
}

function showPreview({ columns, kinds, rows, doubted }, chosen) {
  const roleOf = (i) => ["x", "y", "predict"][chosen.indexOf(i)];
  const classOf = (i) => (roleOf(i) ? "chosen" : "");
  const titles = columns.map((name, i) => element("th", classOf(i), roleOf(i) ? `${roleOf(i)}: ${name}` : name, element("small", "", kinds[i])));
  const lines = rows.flatMap(([line, isUsed, cells], k) => {
    const box = Object.assign(element("input", ""), { type: "checkbox", checked: isUsed, ariaLabel: `Use line ${line}` });
    box.onchange = () => {
      const others = (tableChoices.left_out ?? []).filter((each) => each !== line);
      chooseForTable({ left_out: box.checked ? others : [...others, line], kept: [...(tableChoices.kept ?? []), line] });
    };
    const look = line === doubted ? "doubted" : isUsed ? "" : "unused";
    const row = element("tr", look, element("th", "", element("label", "", box, String(line))), ...cells.map((cell, i) => element("td", classOf(i), cell)));
    row.classList.toggle("after-gap", k > 0 && line > rows[k - 1][0] + 1);
    return [row];
  });
  byId("preview").replaceChildren(element("table", "", element("tr", "", element("th", "", "Use line"), ...titles), ...lines));
}

const tooLarge = { error: `The table has over ${data.limits.text.toLocaleString("en")} characters, which is the limit.` };
const readTable = coalesced(async () => {
  const [text, choices] = [byId("table-text").value, tableChoices];
  const reply = text.length > data.limits.text ? tooLarge : text.trim() ? await ask("read_table", { text, ...choices }) : {};
  if (text === byId("table-text").value && choices === tableChoices) showTable(reply); // or another is on its way
});

async function readFile(file) {
  if (!file) return;
  const isTooLarge = file.size > data.limits.text;
  openTable(isTooLarge ? "" : await file.text());
  if (isTooLarge) inTurn(() => showTable(tooLarge));
}

byId("table-help").textContent = `Paste cells from a spreadsheet, or drop a CSV file on the page: up to ${data.limits.rows.toLocaleString("en")} rows.`;
byId("target").append(...optionsOf(data.choices.target));
byId("table-text").oninput = () => {
  tableChoices = {}; // lines and columns may have moved
  chooseForTable({});
};
byId("columns").onchange = ({ target }) => {
  if (target.id === "header") return chooseForTable({ header: Number(target.value) });
  if (target.id === "decimal") return chooseForTable({ decimal: target.value });
  const chosen = columnMenus.map((menu) => Number(menu.value)).filter((i) => i >= 0);
  chooseForTable({ chosen, target: target === columnMenus[2] ? "" : byId("target").value });
};
byId("use-table").onclick = () => {
  byId("table").close();
  tableInUse = { table: tableRead.table, text: byId("table-text").value, choices: tableChoices };
  chooseData("table", { table: tableRead.table, target: tableRead.target });
};
byId("edit-table").onclick = () => openTable();
byId("choose-file").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  await readFile(target.files[0]);
  target.value = ""; // so that the same file can be opened again, once it is put right
};
addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  showView("train");
  readFile(event.dataTransfer.files[0]);
});
addEventListener("paste", ({ target, clipboardData }) => {
  const text = clipboardData.getData("text");
  if (view !== "train" || target.closest?.("input, textarea") || !text.trim().includes("\n")) return;
  readFile(new Blob([text]));
});
