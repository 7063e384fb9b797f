// What is shown: a period's network, and in it perhaps a coalition, a node or a tie.

const whole = networkOf(0, statements.length);
let view = { network: whole };

function draw() {
  drawGraph(view);
  drawPanel(view);
}

function select(selection) {
  byId("search").value = "";
  view = { network: view.network, ...selection };
  if (view.node) bringIntoSight(view.node);
  draw();
  document.querySelector("aside").scrollTop = 0;
}

function showPeriod(from, to) {
  view.network = to - from === statements.length ? whole : networkOf(from, to);
  draw();
}

if (whole.ties.length <= FEW_TIES) byId("density").value = "Infinity";
byId("density").addEventListener("change", draw);
byId("picture").addEventListener("click", () => savePicture(view));
byId("search").addEventListener("input", () => drawPanel(view));
byId("search").addEventListener("keydown", ({ key, target }) => {
  const [node] = key === "Enter" ? search(target.value, view.network) : [];
  if (node) select({ node });
});
graph.addEventListener("click", ({ target }) => target === graph && select({}));
addEventListener("keydown", ({ key }) => key === "Escape" && select({}));
allowZooming(() => drawLabels(view));
if (data.scales.length) allowTimeTravel(showPeriod);
else draw();
