// Saves the figure for print. For a step of time, its ties, period and silent nodes are redrawn.

function pictureOf({ network }) {
  if (network === whole) return data.figure.svg;
  const picture = new DOMParser().parseFromString(data.figure.svg, "image/svg+xml");
  const write = (id, text) => { picture.querySelector(`#${id} text`).textContent = text; };
  const ties = network.ties.length > FEW_TIES ? strongest(network.ties, 3) : network.ties;
  const ink = Math.min(1, 13 / Math.sqrt(ties.length + 1));
  picture.getElementById("ties").replaceChildren(...ties.toReversed().map((tie) => {
    const strength = Math.abs(tie.weight / ties[0].weight);
    return svg("path", {
      d: `M${data.figure.places[tie.a]}L${data.figure.places[tie.b]}`,
      stroke: colourOfTie(tie),
      "stroke-width": 0.3 + 1.5 * ink * strength,
      "stroke-opacity": ink * (0.5 + 0.4 * strength),
      "stroke-dasharray": tie.opposed ? "2.5 2" : "none",
    });
  }));
  for (const { index } of nodes.filter((node) => !network.counts[node.index])) {
    for (const part of ["node", "label"]) picture.getElementById(`${part}-${index}`)?.setAttribute("opacity", 0.2);
  }
  write("period", byId("period").textContent);
  write("lead", `${rounded(ties.length)} of ${counted(network.ties.length, "tie")} are drawn. Pale nodes were silent. Sizes, coalitions and what follows are the whole period's.`);
  return new XMLSerializer().serializeToString(picture);
}

function savePicture(view) {
  const href = URL.createObjectURL(new Blob([pictureOf(view)], { type: "image/svg+xml" }));
  html("a", { href, download: "network.svg" }).click();
}
