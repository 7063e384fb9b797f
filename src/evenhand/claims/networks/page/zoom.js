// Zooming and dragging move the picture's viewBox.

const SLIP = 4; // pixels that a hand may move during a click
const graph = byId("graph");
let sight;

function look(x, y, width, height) {
  sight = { x, y, width, height };
  graph.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
}

function fit() {
  const [xs, ys] = [nodes.map((node) => node.x), nodes.map((node) => node.y)];
  const [left, top] = [Math.min(...xs) - 80, Math.min(...ys) - 35];
  look(left, top, Math.max(...xs) + 80 - left, Math.max(...ys) + 45 - top);
}

function zoom(factor, x = sight.x + sight.width / 2, y = sight.y + sight.height / 2) {
  const width = sight.width / factor;
  if ((factor > 1 && width < 60) || (factor < 1 && width > 3 * data.size[0])) return;
  look(x - (x - sight.x) / factor, y - (y - sight.y) / factor, width, sight.height / factor);
}

// The middle and size of what is on the screen, which is more than `sight` if the shapes differ.
function visibleFrame() {
  const [{ width, height }, scale] = [graph.getBoundingClientRect(), graph.getScreenCTM().a];
  return { x: sight.x + sight.width / 2, y: sight.y + sight.height / 2, width: width / scale, height: height / scale };
}

function bringIntoSight({ x, y }) {
  const frame = visibleFrame();
  if (Math.abs(x - frame.x) < 0.48 * frame.width && Math.abs(y - frame.y) < 0.48 * frame.height) return;
  look(x - sight.width / 2, y - sight.height / 2, sight.width, sight.height);
}

function allowZooming(changed) {
  const actions = { "zoom-in": () => zoom(1.5), "zoom-out": () => zoom(1 / 1.5), "zoom-fit": fit };
  for (const [id, action] of Object.entries(actions)) {
    byId(id).addEventListener("click", () => { action(); changed(); });
  }
  graph.addEventListener("wheel", (event) => {
    event.preventDefault();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(graph.getScreenCTM().inverse());
    zoom(Math.exp(-Math.max(-100, Math.min(100, event.deltaY)) / 400), x, y);
    changed();
  }, { passive: false });

  let held = null; // where the pointer was last, while it is down
  let dragged = 0;
  graph.addEventListener("pointerdown", (event) => { [held, dragged] = [event, 0]; });
  addEventListener("pointermove", (event) => {
    if (!held) return;
    const [dx, dy, scale] = [event.x - held.x, event.y - held.y, graph.getScreenCTM().a];
    [held, dragged] = [event, dragged + Math.hypot(dx, dy)];
    look(sight.x - dx / scale, sight.y - dy / scale, sight.width, sight.height);
  });
  for (const end of ["pointerup", "pointercancel"]) {
    addEventListener(end, () => { if (held && dragged > SLIP) changed(); held = null; });
  }
  // The end of a drag is no click on what lies under it.
  graph.addEventListener("click", (event) => { if (dragged > SLIP) event.stopPropagation(); }, { capture: true });
  addEventListener("resize", changed);
  fit();
}
