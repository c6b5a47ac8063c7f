// A block, opened into its ops.
function makeBlockDialog(isSecret) {
  let calls;

  function showCall(index) {
    const { about, picture, ops } = calls[index];
    const hides = isSecret("backward");
    byId("block-about").textContent = hides ? `${about} Predict first hides the numbers until the last step.` : about;
    // Python has escaped all text in the picture, as in the page's own graph.
    const drawn = picture && !hides ? [new DOMParser().parseFromString(picture, "image/svg+xml").documentElement] : [];
    byId("block-picture").replaceChildren(...drawn);
    for (const title of byId("block-picture").querySelectorAll("title")) title.remove();
    const rows = ops.map(([formula, ...numbers]) => tableRow("td", [formula, ...numbers.map((x) => (hides ? "?" : x))]));
    byId("block-ops").replaceChildren(tableRow("th", ["", "data", "grad"]), ...rows);
  }

  byId("call").onchange = () => showCall(Number(byId("call").value));
  return function open(box) {
    calls = box.insides;
    byId("block-name").textContent = `Inside ${box.blockName}`;
    byId("call").replaceChildren(...calls.map((_, i) => new Option(`call ${i + 1}`, i)));
    byId("call").hidden = calls.length < 2;
    showCall(0);
    openDialog(byId("block"));
  };
}
