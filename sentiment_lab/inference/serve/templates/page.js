const SLOW_MS = 300;
const SILENT_SECONDS = 10;

const part = (id) => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
let current = new AbortController(); // of the requests for the text that is in the box

// A long name such as late_flight may break after an underscore, and not within a word.
function breakable(name) {
  const element = make("bdi");
  for (const piece of name.split(/(?<=[_/])/)) element.append(piece, make("wbr"));
  return element;
}

// The labels that a prediction gives, or null if the model is not sure.
const givenBy = ({ label, labels }) => labels ?? (label == null ? null : [label]);

function remark(prediction) {
  if (!givenBy(prediction)) return "The model is less sure than --sure asks for.";
  if (!RATINGS) return "";
  const [low, high] = [0, -1].map((end) => RATINGS.at(end));
  return `Expected rating: ${prediction.score.toFixed(2)}, on a scale from ${low} to ${high}.`;
}

function showAnswer(prediction) {
  const { probabilities } = prediction;
  const given = givenBy(prediction);
  const title = given?.length ? given : [given ? "No label applies" : "Not sure"];
  part("label").replaceChildren(...title.flatMap((name) => [", ", breakable(name)]).slice(1));
  part("remark").textContent = remark(prediction);
  // An object's keys would not do for the order: those that are whole numbers come first.
  const names = Object.keys(probabilities).sort((a, b) => LABELS.indexOf(a) - LABELS.indexOf(b));
  const rows = names.map((name) => {
    const percent = `${(100 * probabilities[name]).toFixed(1)}%`;
    const row = make("li", { className: given?.includes(name) ? "chosen" : "" });
    const bar = make("div", { className: "bar" });
    bar.append(make("div", { style: `width: ${percent}` }));
    row.append(breakable(name), make("span", { textContent: percent }), bar);
    return row;
  });
  part("probabilities").replaceChildren(...rows);
}

function showWords({ text, explained, explanation }) {
  const characters = [...text]; // offsets count code points, and a string's own indices do not
  const largest = Math.max(0.1, ...explanation.map(({ weight }) => Math.abs(weight)));
  // Each line is a block of its own, to take its direction from its own words.
  const lines = [make("div", { dir: "auto" })];
  function addPlain(from, to) {
    for (const piece of characters.slice(from, to).join("").split(/(?<=\n)/)) {
      lines.at(-1).append(piece);
      if (piece.endsWith("\n")) lines.push(make("div", { dir: "auto" }));
    }
  }
  let done = 0;
  for (const { word, start, end, weight } of explanation) {
    const side = weight < 0 ? "against" : "towards";
    const span = make("span", { textContent: word, className: side, role: "button" });
    span.ariaLabel = `${word}: ${Math.abs(weight).toFixed(2)} ${side}`;
    span.tabIndex = done ? -1 : 0; // one stop for Tab, however many words there are
    span.style.setProperty("--strength", (0.55 * Math.abs(weight)) / largest);
    addPlain(done, start);
    lines.at(-1).append(span);
    done = end;
  }
  addPlain(done);
  part("explanation").replaceChildren(...lines);
  part("explained").textContent = explained;
  part("weight").textContent = "";
}

function showWeight({ target }) {
  if (target.role !== "button") return;
  const word = target.textContent;
  part("weight").replaceChildren(make("bdi", { textContent: word }), target.ariaLabel.slice(word.length));
}

function moveFocus(event) {
  const words = [...part("explanation").querySelectorAll("span")];
  const at = words.indexOf(event.target);
  const neighbour = words[{ ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: words.length - 1 }[event.key]];
  if (!neighbour) return;
  event.preventDefault();
  neighbour.focus();
}

function report(problem, mayPass = true) {
  part("problem").textContent = problem;
  part("again").hidden = !problem || !mayPass;
  part("progress").textContent = "";
}

async function ask(text, explain, signal) {
  const body = JSON.stringify({ texts: [text], explain });
  const headers = { "Content-Type": "application/json" };
  const response = await fetch("predict", { method: "POST", headers, body, signal }).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  const answer = await response.json().catch(() => null); // a proxy may send a page instead
  signal.throwIfAborted();
  if (response.ok && answer?.predictions?.[0]) return answer.predictions[0];
  if (typeof answer?.detail === "string" && answer.detail) throw new Error(answer.detail);
  throw new Error(`The server's reply (status ${response.status}) holds no answer.`);
}

// Fills one card, and meanwhile says what it is waiting for. A late answer is still welcome.
async function fill(card, show, answer, waiting, signal) {
  const later = (ms, act) => setTimeout(() => signal.aborted || act(), ms);
  const silence = `No answer after ${SILENT_SECONDS} seconds. The server may be busy or stopped.`;
  const timers = [
    later(SLOW_MS, () => (part("progress").textContent = waiting)),
    later(1000 * SILENT_SECONDS, () => report(silence)),
  ];
  show(await answer.finally(() => timers.forEach(clearTimeout)));
  Object.assign(card, { hidden: false, ariaBusy: "false" });
  report("");
}

async function update() {
  current.abort();
  const { signal } = (current = new AbortController());
  const text = part("text").value.toWellFormed();
  const length = [...text].length;
  const cards = [part("answer"), part("words")];
  const fit = text.trim() && length <= LONGEST;
  for (const card of cards) Object.assign(card, { ariaBusy: "true", hidden: card.hidden || !fit });
  const [own, most] = [length, LONGEST].map((count) => count.toLocaleString("en"));
  const tooLong = `This text is too long: it has ${own} characters, and this page takes ${most}.`;
  report(length > LONGEST ? tooLong : "", false);
  if (!fit) return;
  try {
    // The label first, because weighing the words of a long text takes far longer.
    await fill(cards[0], showAnswer, ask(text, false, signal), "Waiting for the model…", signal);
    await fill(cards[1], showWords, ask(text, true, signal), "Weighing the words…", signal);
  } catch (error) {
    if (signal.aborted) return;
    for (const card of cards) card.hidden ||= card.ariaBusy === "true";
    report(error.message);
  }
}

part("text").addEventListener("input", update);
part("again").addEventListener("click", update);
part("explanation").addEventListener("pointerover", showWeight);
part("explanation").addEventListener("focusin", showWeight);
part("explanation").addEventListener("keydown", moveFocus);
// After Back, the browser puts the text back without an input event, and only once it has loaded.
addEventListener("pageshow", () => setTimeout(update));
