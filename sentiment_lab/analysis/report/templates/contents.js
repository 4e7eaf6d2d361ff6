"use strict";

for (const contents of document.querySelectorAll(".contents")) {
  const section = contents.closest("section");
  section.querySelectorAll("h3").forEach((heading, at) => {
    heading.id = `${section.id}-${at + 1}`;
    const link = { href: `#${heading.id}`, textContent: heading.textContent };
    contents.append(Object.assign(document.createElement("a"), link));
  });
}
