"use strict";

// A figure's data and layout. They are for white paper; style.css adapts them to a dark page.
function describe(figure) {
  const { x, y, traces } = JSON.parse(figure.querySelector("script").textContent);
  const option = Number(figure.querySelector("select")?.value);
  const off = figure.closest("section").querySelectorAll(".legend [aria-pressed=false]");
  const hidden = [...off].map((button) => button.dataset.series);
  const axis = { gridcolor: "#e2e6ec", zeroline: false, automargin: true, fixedrange: true };
  return {
    data: traces
      .filter((trace) => trace.meta === undefined || trace.meta === option)
      .filter((trace) => !hidden.includes(trace.legendgroup))
      .map((trace) => ({ hoverinfo: "x+y+text", ...trace })),
    layout: {
      xaxis: { ...axis, ...x },
      yaxis: { ...axis, ticklabelstandoff: 4, ...y },
      margin: { l: 62, r: 14, t: 8, b: 44 },
      font: { family: getComputedStyle(figure).fontFamily, color: "#1c2533", size: 12 },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      showlegend: false,
      dragmode: false,
    },
  };
}

function draw(figure) {
  const config = { responsive: true, displayModeBar: false };
  return Plotly.react(figure.querySelector(".plot"), { ...describe(figure), config });
}

async function drawAll(place) {
  for (const figure of place.querySelectorAll("figure")) {
    await draw(figure);
    await new Promise((resume) => setTimeout(resume)); // a long page answers while it is drawn
  }
}

// The file leaves the page's legend behind, so it gets one of its own, with each series once.
function save(figure) {
  const { data, layout } = describe(figure);
  const named = new Set([undefined]);
  for (const trace of data) {
    trace.showlegend = !trace.fill && !named.has(trace.legendgroup);
    if (trace.showlegend) named.add(trace.legendgroup);
  }
  Object.assign(layout, { showlegend: true, legend: { tracegroupgap: 0 }, paper_bgcolor: "white" });
  const names = [...figure.querySelectorAll("h4, option:checked")].map((each) => each.textContent);
  const filename = names.join(" ").toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
  Plotly.downloadImage({ data, layout }, { format: "svg", width: 720, height: 400, filename });
}

function toggle(button) {
  const section = button.closest("section");
  const shown = String(button.ariaPressed === "false");
  for (const twin of section.querySelectorAll(".legend button")) {
    if (twin.dataset.series === button.dataset.series) twin.ariaPressed = shown;
  }
  drawAll(section);
}

for (const figure of document.querySelectorAll("figure")) {
  figure.addEventListener("change", () => draw(figure));
  figure.querySelector(".save").addEventListener("click", () => save(figure));
}
for (const button of document.querySelectorAll(".legend button")) {
  button.addEventListener("click", () => toggle(button));
}
drawAll(document).then(() => (document.body.dataset.drawn = ""));
