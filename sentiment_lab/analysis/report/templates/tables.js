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

document.querySelectorAll(".sortable").forEach(makeSortable);
