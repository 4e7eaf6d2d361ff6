"use strict";

function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells];
  for (const [column, heading] of headings.entries()) {
    if (!heading.querySelector("button")) continue;
    heading.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const key = (row) => row.cells[column].dataset.value ?? row.cells[column].textContent;
      const rows = [...table.tBodies[0].rows].sort((first, second) => {
        const [a, b] = [key(first), key(second)];
        if (a === "" || b === "") return (a === "") - (b === ""); // empty cells go last
        return sign * (Number.isNaN(a - b) ? a.localeCompare(b) : a - b);
      });
      table.tBodies[0].append(...rows);
    });
  }
}

// Shows the panel for the chosen models, or else the one for no valid choice.
function makeSwitch(card) {
  const panels = [...card.querySelectorAll("[data-shown-for]")];
  const show = () => {
    const chosen = [...card.querySelectorAll("select")].map((select) => select.value).sort().join();
    const wanted = panels.some((panel) => panel.dataset.shownFor === chosen) ? chosen : "";
    for (const panel of panels) panel.hidden = panel.dataset.shownFor !== wanted;
  };
  card.addEventListener("change", show);
  show();
}

function draw(figure) {
  const { x, y, traces } = JSON.parse(figure.querySelector("script").textContent);
  const option = Number(figure.querySelector("select")?.value);
  const style = getComputedStyle(figure);
  const axis = { gridcolor: "#eef1f5", zeroline: false, automargin: true, fixedrange: true };
  return Plotly.react(
    figure.querySelector(".plot"),
    traces
      .filter((trace) => trace.meta === undefined || trace.meta === option)
      .map((trace) => ({ hoverinfo: "x+y+text", ...trace })),
    {
      xaxis: { ...axis, ...x },
      yaxis: { ...axis, ...y },
      margin: { l: 62, r: 8, t: 8, b: 44 },
      font: { family: style.fontFamily, color: "#5f6b7c", size: 12 },
      showlegend: false,
      dragmode: false,
    },
    { responsive: true, displayModeBar: false },
  );
}

async function start() {
  document.querySelectorAll(".leaderboard").forEach(makeSortable);
  document.querySelectorAll(".switch").forEach(makeSwitch);
  for (const figure of document.querySelectorAll("figure")) {
    figure.addEventListener("change", () => draw(figure));
    await draw(figure);
    await new Promise((resume) => setTimeout(resume)); // a long page answers while it is drawn
  }
  document.body.dataset.drawn = "";
}

start();
