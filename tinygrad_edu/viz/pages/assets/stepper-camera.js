// Pan and zoom for an SVG, by mouse, wheel or fingers.
function makeCamera(svg) {
  const SMALLEST_SCALE = 1.25; // below this, text is hard to read, so follow the action instead
  const LARGEST_SCALE = 2.6;
  const { width, height } = svg.viewBox.baseVal;
  const whole = { width, height };
  const view = { x: width / 2, y: height / 2, scale: 1 }; // centre, and pixels for each unit
  const pointers = new Map();
  let dragged = 0;
  let isUsersZoom = false;

  const size = () => svg.getBoundingClientRect();
  const fitted = () => Math.min(size().width / whole.width, size().height / whole.height);
  function apply() {
    if (!size().width || !view.scale) return;
    const [w, h] = [size().width / view.scale, size().height / view.scale];
    svg.setAttribute("viewBox", `${view.x - w / 2} ${view.y - h / 2} ${w} ${h}`);
  }
  function fit() {
    const scale = Math.min(0.96 * fitted(), LARGEST_SCALE);
    Object.assign(view, { x: whole.width / 2, y: whole.height / 2, scale });
    apply();
  }
  function zoom(factor, clientX, clientY) {
    const frame = svg.getBoundingClientRect();
    const dx = clientX === undefined ? 0 : clientX - frame.x - frame.width / 2;
    const dy = clientY === undefined ? 0 : clientY - frame.y - frame.height / 2;
    const scale = Math.max(fitted() / 3, Math.min(8, view.scale * factor));
    view.x += dx / view.scale - dx / scale;
    view.y += dy / view.scale - dy / scale;
    view.scale = scale;
    isUsersZoom = true;
    apply();
  }
  function bounds(nodes) {
    const boxes = nodes.map((node) => node.getBoundingClientRect());
    const edge = (pick, side) => pick(...boxes.map((box) => box[side]));
    return { left: edge(Math.min, "left"), right: edge(Math.max, "right"), top: edge(Math.min, "top"), bottom: edge(Math.max, "bottom") };
  }
  // Bring these nodes into view. If they cannot all fit, the first one wins.
  function follow(nodes) {
    if (!size().width) return;
    if (!isUsersZoom && fitted() >= 0.8 * SMALLEST_SCALE) return fit();
    if (!isUsersZoom) view.scale = SMALLEST_SCALE;
    if (whole.width * view.scale <= size().width) view.x = whole.width / 2;
    apply();
    for (const group of [nodes, nodes.slice(0, 1)]) {
      const [frame, box, margin] = [svg.getBoundingClientRect(), bounds(group), 16];
      const shift = (low, high) => Math.min(0, box[low] - frame[low] - margin) + Math.max(0, box[high] - frame[high] + margin);
      view.x += shift("left", "right") / view.scale;
      view.y += shift("top", "bottom") / view.scale;
      apply();
    }
  }

  svg.addEventListener("wheel", (event) => {
    // Where there is a page to scroll, the wheel does that, and zooms only with Ctrl.
    const canScroll = isFramed || document.documentElement.scrollHeight > innerHeight + 1;
    if (canScroll && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 400), event.clientX, event.clientY);
  }, { passive: false });
  svg.addEventListener("pointerdown", (event) => { pointers.set(event.pointerId, event); dragged = 0; });
  for (const end of ["pointerup", "pointercancel", "pointerleave"]) {
    svg.addEventListener(end, (event) => pointers.delete(event.pointerId));
  }
  svg.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const other = [...pointers.values()].find((pointer) => pointer !== last);
    const gap = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    pointers.set(event.pointerId, event);
    dragged += gap(event, last);
    if (other) return zoom(gap(event, other) / (gap(last, other) || 1), other.clientX, other.clientY);
    view.x -= (event.clientX - last.clientX) / view.scale;
    view.y -= (event.clientY - last.clientY) / view.scale;
    apply();
  });
  return { zoom, follow, fit: () => { isUsersZoom = false; fit(); }, wasDragged: () => dragged > 5 };
}
