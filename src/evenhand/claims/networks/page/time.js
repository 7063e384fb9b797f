// The time slider, under a bar for each step's number of statements.

function allowTimeTravel(show) {
  const [slider, bars, scale, play] = ["slider", "bars", "scale", "play"].map(byId);
  const steps = () => data.scales[scale.selectedIndex].steps;
  let current = null; // the step shown, or null for the whole period
  let playing = null;

  function go(place) {
    current = place;
    const { label, from, to } = steps()[place] ?? { label: "Whole period", from: 0, to: statements.length };
    slider.value = place ?? 0;
    slider.ariaValueText = byId("period").textContent = `${label}: ${to > from ? counted(to - from, "statement") : "nothing was said"}`;
    byId("whole").disabled = place === null;
    [...bars.children].forEach((bar, index) => bar.classList.toggle("now", index === place));
    show(from, to);
  }

  function pause() {
    clearInterval(playing);
    playing = null;
    play.textContent = "Play";
  }

  function pick(place) {
    pause();
    go(place);
  }

  function drawScale() {
    const all = steps();
    const tallest = all.reduce((most, { from, to }) => Math.max(most, to - from), 1);
    slider.max = all.length - 1;
    slider.style.width = `calc(${100 - 100 / all.length}% + 1rem)`; // its stops lie under the bars
    bars.setAttribute("viewBox", `0 0 ${all.length} 1`);
    bars.replaceChildren();
    all.forEach(({ label, from, to }, place) => {
      const height = Math.max(0.03, (to - from) / tallest);
      const shape = { x: place + 0.06, y: 1 - height, width: 0.88, height };
      bars.append(svg("rect", { ...shape, click: () => pick(place) }, svg("title", {}, label)));
    });
    const undated = data.undated ? `${counted(data.undated, "statement")} with no date: only in the whole period` : "";
    byId("axis").replaceChildren(...[all[0].label, undated, all.at(-1).label].map((text) => html("small", {}, text)));
    pick(null);
  }

  play.addEventListener("click", () => {
    if (playing) return pause();
    // Playing passes over the steps in which nothing was said.
    const after = (place) => steps().findIndex(({ from, to }, index) => index > place && to > from);
    const advance = () => (after(current) < 0 ? pause() : go(after(current)));
    go(after(current === null || after(current) < 0 ? -1 : current));
    play.textContent = "Pause";
    playing = setInterval(advance, steps().filter(({ from, to }) => to > from).length > 60 ? 300 : 1000);
  });
  // On the whole period the handle rests at the first step, where a click changes no value.
  for (const event of ["input", "click"]) slider.addEventListener(event, () => pick(slider.valueAsNumber));
  byId("whole").addEventListener("click", () => pick(null));
  scale.addEventListener("change", drawScale);
  scale.append(...data.scales.map(({ name }) => html("option", {}, name)));
  byId("time").hidden = false;
  drawScale();
}
