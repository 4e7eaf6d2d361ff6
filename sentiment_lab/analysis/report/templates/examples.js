"use strict";

// A text has `labels`, and each model's answer for it as a list of [label, probability].
const AT_FIRST = { mistakes: 10, disagreements: 10, suspects: 20 };

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const given = (answer) => answer.map(([label]) => label);
const sureness = (answer) => Math.max(0, ...answer.map(([, probability]) => probability));
const mistaken = (text, answer) => answer.filter(([label]) => !text.labels.includes(label));
const surestFirst = (texts, key) => texts.sort((one, other) => key(other) - key(one));

// Whether a text is cut short depends on the window's width.
const cutting = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const isOpen = target.classList.contains("whole");
    target.nextSibling.hidden = !isOpen && target.scrollHeight <= target.clientHeight + 1;
  }
});

function item(data, text, answers) {
  // Each line is a block of its own, to take its direction from its own words.
  const lines = text.text.split(/(?<=\n)/).map((line) => Object.assign(make("div", "", line), { dir: "auto" }));
  const words = make("div", "text", ...lines);
  const opener = make("button", "action opener", "Show the whole text");
  opener.addEventListener("click", () => {
    opener.textContent = words.classList.toggle("whole") ? "Show less" : "Show the whole text";
  });
  cutting.observe(words);
  const named = (label, className) => make("b", className, make("bdi", "", data.labels[label]));
  const fact = (who, parts) => make("span", "", who, ...(parts.length ? parts.flat() : [" none"]));
  const facts = [fact("label", text.labels.map((label) => [" ", named(label, "")]))];
  for (const [who, answer] of answers) {
    const parts = answer.map(([label, probability]) => [
      " ",
      named(label, text.labels.includes(label) ? "good" : "bad"),
      ` ${(100 * probability).toFixed(1)}%`,
    ]);
    facts.push(fact(who, parts));
  }
  return make("li", "", words, opener, make("p", "note", ...facts, make("span", "origin", text.origin)));
}

// `choose` turns the card's choices into its texts, how many there are in all, and what to say.
function makeList(data, card, first, choose) {
  const [list, more] = [card.querySelector("ol"), card.querySelector(".more")];
  let found;
  function extend(count) {
    const next = found.texts.slice(list.children.length, list.children.length + count);
    list.append(...next.map((text) => item(data, text, found.answers(text))));
    more.hidden = list.children.length === found.texts.length;
  }
  function refresh() {
    found = choose(...[...card.querySelectorAll("select")].map((select) => select.value));
    const held = found.texts.length;
    const part = held < found.count ? ` The page has room for ${held.toLocaleString("en")}.` : "";
    card.querySelector(".tally").textContent = found.summary + part;
    list.replaceChildren();
    extend(first);
  }
  more.addEventListener("click", () => extend(list.children.length));
  card.addEventListener("change", refresh);
  refresh();
}

function mistakes(data, model, missed, instead) {
  const matches = (wanted, labels) => wanted === "" || labels.includes(Number(wanted));
  const texts = data.texts.filter((text) => {
    if (!text.answers) return false;
    const answer = text.answers[model];
    const lacking = text.labels.filter((label) => !given(answer).includes(label));
    const extra = given(mistaken(text, answer));
    return lacking.length + extra.length && matches(missed, lacking) && matches(instead, extra);
  });
  const count = data.mistakes[model][`${missed},${instead}`] ?? 0;
  return {
    texts: surestFirst(texts, (text) => sureness(mistaken(text, text.answers[model]))),
    count,
    summary: `${counted(count, "mistake")}${count > 1 ? ", the surest first" : ""}.`,
    answers: (text) => [[data.models[model], text.answers[model]]],
  };
}

function disagreements(data, ...chosen) {
  const [one, other] = (chosen = chosen.sort());
  if (one === other) return { texts: [], summary: "Choose two different models." };
  const { count, right } = data.disagreements[chosen];
  const differ = ({ answers }) => answers && `${given(answers[one])}` !== `${given(answers[other])}`;
  const both = (text) => Math.min(...chosen.map((model) => sureness(text.answers[model])));
  const [first, second] = right.map((each) => each.toLocaleString("en"));
  return {
    texts: surestFirst(data.texts.filter(differ), both),
    count,
    summary:
      `They differ on ${counted(count, "text")}: ${data.models[one]} is right on ${first} of ` +
      `them, ${data.models[other]} on ${second}.`,
    answers: (text) => chosen.map((model) => [data.models[model], text.answers[model]]),
  };
}

function suspects(data) {
  const texts = data.texts.filter((text) => text.likely);
  return {
    texts: surestFirst(texts, (text) => sureness(mistaken(text, text.likely))),
    count: data.suspects,
    summary: `${counted(data.suspects, "text")}.`,
    answers: (text) => [["models", text.likely]],
  };
}

function saveSheet(sheet) {
  const href = URL.createObjectURL(new Blob(["\ufeff", sheet], { type: "text/csv" })); // Excel needs the mark
  Object.assign(make("a", ""), { href, download: "likely-wrong-labels.csv" }).click();
}

function showMistakes(card, choice) {
  const selects = card.querySelectorAll("select");
  choice.split(",").forEach((value, at) => (selects[at].value = value));
  card.dispatchEvent(new Event("change"));
  card.focus();
  card.scrollIntoView();
}

for (const stored of document.querySelectorAll("script.data")) {
  const [section, data] = [stored.closest("section"), JSON.parse(stored.textContent)];
  for (const [name, choose] of Object.entries({ mistakes, disagreements, suspects })) {
    const card = section.querySelector(`.${name}`);
    if (card) makeList(data, card, AT_FIRST[name], (...choices) => choose(data, ...choices));
  }
  section.querySelector(".sheet")?.addEventListener("click", () => saveSheet(data.sheet));
  for (const button of section.querySelectorAll(".lister")) {
    button.addEventListener("click", () => showMistakes(section.querySelector(".mistakes"), button.dataset.choice));
  }
}
