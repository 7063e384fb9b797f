// Draws the network: `view` says which period, which selection and how many ties.

const [FEW_TIES, MOST_TIES] = [150, 4000];
const AGAINST = "#c8372d";

// The nodes that the selection is about, or null if there is none.
function inFocus({ network, node, tie, coalition }) {
  if (tie) return new Set(tie.map((end) => end.index));
  if (node) return new Set([node.index, ...tiesOf(node, network).flatMap(({ a, b }) => [a, b])]);
  if (!coalition) return null;
  const members = new Set(nodes.filter((each) => each.coalition === coalition).map((each) => each.index));
  if (!data.oneMode) for (const { a, b } of network.ties) if (members.has(a)) members.add(b);
  return members;
}

const tiesOf = (node, network) => network.ties.filter(({ a, b }) => a === node.index || b === node.index);

function strongest(ties, perNode) {
  const rank = nodes.map(() => 0);
  return ties.filter(({ a, b }) => Math.min(rank[a]++, rank[b]++) < perNode).slice(0, MOST_TIES);
}

function colourOfTie({ a, b, opposed }) {
  const inside = nodes[b].isColumn || nodes[a].coalition === nodes[b].coalition;
  return opposed ? AGAINST : colourOf(inside ? nodes[a].coalition : 0);
}

function drawTies(view, focus) {
  const { network, node } = view;
  const within = focus ? network.ties.filter(({ a, b }) => focus.has(a) && focus.has(b)) : network.ties;
  const ties = node && !view.tie ? tiesOf(node, network) : strongest(within, Number(byId("density").value));
  const heaviest = Math.abs(ties[0]?.weight);
  const opacity = Math.min(0.75, 9 / Math.sqrt(ties.length));
  const thinnest = Math.max(0.4, Math.min(1.4, 10 / Math.sqrt(ties.length)));
  byId("ties").replaceChildren(...ties.toReversed().map(({ a: from, b: to, weight, opposed }) => {
    const [a, b] = [nodes[from], nodes[to]];
    const strength = Math.sqrt(Math.abs(weight) / heaviest);
    const bend = `${(a.x + b.x) / 2 + (b.y - a.y) / 12} ${(a.y + b.y) / 2 + (a.x - b.x) / 12}`;
    const d = `M${a.x} ${a.y}Q${bend} ${b.x} ${b.y}`;
    return svg("g", { click: () => select({ tie: [a, b] }) },
      svg("title", {}, `${a.name} – ${b.name}: ${rounded(weight)}`),
      svg("path", { d, stroke: "none", "stroke-width": 7, "pointer-events": "stroke" }), // easier to hit
      svg("path", {
        d,
        stroke: colourOfTie({ a: from, b: to, opposed }),
        "stroke-width": thinnest + 3.6 * strength ** 2,
        "stroke-opacity": opacity + (0.9 - opacity) * strength ** 2,
        "stroke-dasharray": opposed ? `4 ${3 + 5 * strength ** 2}` : "none",
      }));
  }));
  const key = ties.some((tie) => tie.opposed) ? " Red dashes mark opposition." : "";
  byId("drawn").textContent = `${rounded(ties.length)} of ${counted(network.ties.length, "tie")} drawn.${key}`;
}

function drawNodes({ network }, focus) {
  byId("nodes").replaceChildren(...nodes.map((node) => {
    const { x, y, radius, index } = node;
    const shared = {
      opacity: network.counts[index] && (!focus || focus.has(index)) ? 1 : 0.12,
      click: () => select({ node }),
    };
    const title = svg("title", {}, `${node.name}: ${counted(network.counts[index], "statement")}`);
    if (!node.isColumn) return svg("circle", { cx: x, cy: y, r: radius, fill: colourOf(node.coalition), ...shared }, title);
    const side = 1.6 * radius;
    return svg("rect", { x: x - side / 2, y: y - side / 2, width: side, height: side, rx: side / 6, fill: "#4a5261", ...shared }, title);
  }));
}

function drawGraph(view) {
  view.focus = inFocus(view);
  drawTies(view, view.focus);
  drawNodes(view, view.focus);
  drawLabels(view);
}
