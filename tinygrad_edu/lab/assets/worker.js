// The export's Python. The first message says how large each file is; the rest go to `reply`.
const ARCHIVES = ["numpy.zip", "graphviz.zip", "tinygrad_edu.zip"];
const address = (name) => new URL(name + location.search, location).href;
const fail = (error) => postMessage({ failure: error.message });

// Counts the bytes of every download, Pyodide's too, and gives .wasm the type that a host may not.
function countDownloads(sizes) {
  const total = Object.keys(sizes).filter((name) => /\.(zip|wasm|json)$/.test(name)).reduce((sum, name) => sum + sizes[name], 0);
  const plainFetch = fetch;
  let loaded = 0;
  self.fetch = async (url) => {
    const name = String(url).split("/").at(-1);
    try {
      const response = await plainFetch(address(name));
      if (!response.ok) throw new Error(`the host answered ${response.status}`);
      const chunks = [];
      for (let reader = response.body.getReader(), read; !(read = await reader.read()).done;) {
        chunks.push(read.value);
        postMessage({ loaded: (loaded += read.value.length), total });
      }
      const file = new Blob(chunks, { type: name.endsWith(".wasm") ? "application/wasm" : "" });
      if (file.size !== sizes[name]) throw new Error("it is not the file that was exported");
      return new Response(file);
    } catch (error) {
      const named = new Error(`${name} did not load: ${error.message}`);
      fail(named); // Pyodide would only log it, and wait for ever
      throw named;
    }
  };
}

async function startPython(sizes) {
  countDownloads(sizes);
  const archives = Promise.all(ARCHIVES.map(async (name) => (await fetch(name)).arrayBuffer()));
  const [loader, core, graphviz] = await Promise.all(["pyodide.js", "pyodide.asm.js", "viz.js"].map((name) => import(address(name))));
  const python = await loader.loadPyodide({ indexURL: new URL(".", location).href, createPyodideModule: core.default });
  const extractDir = python.runPython("import site; site.getsitepackages()[0]");
  for (const archive of await archives) python.unpackArchive(archive, "zip", { extractDir });
  const viz = await graphviz.instance();
  python.registerJsModule("browser_graphviz", { render: (source, format) => viz.renderString(source, { format }) });
  return python.pyimport("tinygrad_edu.lab").reply;
}

onmessage = ({ data: sizes }) => {
  const started = startPython(sizes);
  onmessage = ({ data }) => started.then((reply) => postMessage({ reply: reply(data) })).catch(fail);
};
