// Labels texts in Node 20 or later. It needs only this folder.
//
//     npm install
//     node example.mjs "A first text" "and a second"
//
// Given no text, it reads one per line of standard input. In your own code, import `predict`.

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Tokenizer } from "@huggingface/tokenizers";
import { InferenceSession, Tensor } from "onnxruntime-web";

const here = (name) => new URL(name, import.meta.url);
const read = (name) => JSON.parse(readFileSync(here(name), "utf8"));
const integers = (values, shape) => new Tensor("int64", BigInt64Array.from(values, BigInt), shape);

// A function from a text to one pair of the graph's inputs. Only an ensemble has several pairs.
function reader({ tokenizer: { settings }, blank, batcher }, position) {
  const suffix = position ? `_${position + 1}` : "";
  const tokenizer = new Tokenizer(read(`tokenizer${suffix}.json`), {});
  const file = `vocabulary${suffix}.json`; // without one, the tokenizer's own ids are the model's
  const vocabulary = existsSync(here(file)) && new Map(read(file).map((word, id) => [word, id]));
  const { max_length: most, keep } = batcher;
  const head = keep === "ends" ? Math.floor(most / 4) : most;
  return (text) => {
    if (blank) text = text.replace(new RegExp(blank, "gi"), (tag) => " ".repeat(tag.length));
    const options = { add_special_tokens: settings.marks ?? false };
    let { ids, tokens } = tokenizer.encode((settings.prefix ?? "") + text, options);
    if (vocabulary) ids = tokens.map((token) => vocabulary.get(token) ?? 1);
    if (ids.length > most) ids.splice(head, ids.length - most);
    if (ids.length === 0) ids = [0];
    return {
      [`ids${suffix}`]: integers(ids, [1, ids.length]),
      [`lengths${suffix}`]: integers([ids.length], [1]),
    };
  };
}

const settings = read("settings.json");
const { labels, ratings } = settings;
const readers = [settings, ...settings.further_readers].map(reader);
const session = await InferenceSession.create(readFileSync(here("model.onnx")));

// The text's label, and the probability of each class.
export async function predict(text) {
  const outputs = await session.run(Object.assign({}, ...readers.map((inputs) => inputs(text))));
  const [answer, probabilities] = [{ text }, outputs.probabilities.data];
  if (outputs.labels) answer.labels = labels.filter((_, at) => outputs.labels.data[at]);
  else answer.label = labels[outputs.label.data[0]];
  if (ratings) answer.score = ratings.reduce((sum, stars, at) => sum + stars * probabilities[at], 0);
  answer.probabilities = Object.fromEntries(labels.map((label, at) => [label, probabilities[at]]));
  return answer;
}

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  const given = process.argv.slice(2);
  for await (const text of given.length ? given : createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(await predict(text)));
  }
}
