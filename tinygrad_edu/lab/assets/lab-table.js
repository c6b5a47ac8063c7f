// The dialog for a pasted or dropped table. Python reads it.
const columnMenus = [...byId("columns").querySelectorAll("select")].slice(0, 3);
let tableChoice = {}; // the columns and the kind of target, once the user has chosen
let tableRead;

function openTable() {
  pause();
  byId("table-text").value ||= run.settings?.table ?? "";
  if (!byId("table").open) byId("table").showModal();
  byId("table-text").setSelectionRange(0, 0);
  byId("table-text").focus();
  readTable();
}

function showTable(reply) {
  tableRead = reply;
  const mistake = reply.error ?? reply.mistake;
  Object.assign(byId("table-status"), { textContent: mistake ?? reply.summary ?? "", className: mistake ? "mistake" : "figures" });
  byId("use-table").disabled = !reply.table;
  byId("columns").hidden = !reply.columns;
  if (!reply.columns) return;
  const chosen = reply.chosen.length === 3 ? reply.chosen : [reply.chosen[0], -1, reply.chosen[1]];
  columnMenus.forEach((menu, i) => {
    menu.replaceChildren(...(i === 1 ? [new Option("(none)", -1)] : []), ...optionsOf(reply.columns));
    menu.value = chosen[i];
  });
  byId("target").value = reply.target;
}

const tooLarge = { error: `The table has over ${data.limits.text.toLocaleString("en")} characters, which is the limit.` };
const readTable = coalesced(async () => {
  const text = byId("table-text").value;
  showTable(text.length > data.limits.text ? tooLarge : text.trim() ? await ask("read_table", { text, ...tableChoice }) : {});
});

async function readFile(file) {
  if (!file) return;
  const isTooLarge = file.size > data.limits.text;
  if (!isTooLarge) [byId("table-text").value, tableChoice] = [await file.text(), {}];
  openTable();
  if (isTooLarge) inTurn(() => showTable(tooLarge));
}

byId("table-help").textContent = `Paste cells from a spreadsheet, or drop a CSV file on the page: up to ${data.limits.rows.toLocaleString("en")} rows.`;
byId("target").append(...optionsOf(data.choices.target));
byId("table-text").oninput = () => {
  byId("use-table").disabled = true;
  tableChoice = {};
  readTable();
};
byId("columns").onchange = ({ target }) => {
  const chosen = columnMenus.map((menu) => Number(menu.value)).filter((i) => i >= 0);
  tableChoice = { chosen, target: target === columnMenus[2] ? "" : byId("target").value };
  byId("use-table").disabled = true;
  readTable();
};
byId("use-table").onclick = () => {
  byId("table").close();
  chooseData("table", { table: tableRead.table, target: tableRead.target });
};
byId("edit-table").onclick = openTable;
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
