// Runs the conformance suite's steps with the TypeScript client.
import { readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import * as gistmark from "../../../clients/typescript/dist/index.js";
import { fromJson } from "../../../clients/typescript/node_modules/@bufbuild/protobuf/dist/esm/index.js";

const plan = await json(process.stdin);
const client = new gistmark.Client(plan.address, {
  apiKey: plan.key ?? undefined,
  tls: plan.ca ? { ca: readFileSync(plan.ca) } : undefined,
  timeoutMs: 1000 * plan.timeout,
});

const steps = {
  async call(path, request) {
    const [service, name] = path.split("/");
    const method = gistmark[service].methods.find((candidate) => candidate.name === name);
    const stub = Object.values(client.services).find((candidate) => method.localName in candidate);
    await stub[method.localName](fromJson(method.input, request));
    return {};
  },
  async score(text, readingText) {
    const { feedback = { text: "", copiedPassages: [] } } = (await client.score(text, { readingText })).result.outcome.value;
    const [summary, reading] = [new gistmark.Text(feedback.text), new gistmark.Text(readingText)];
    return feedback.copiedPassages.map((p) => [summary.slice(p.inSummary), reading.slice(p.inReading)]);
  },
  async summarize(text, words) {
    const { name } = await client.wait((await client.submitReadings([text], { words })).name);
    const results = [(await client.results(name).next()).value, (await client.summarize(text, { words })).result];
    return results.map(({ outcome: { value } }) =>
      value.lines.map((line) => new gistmark.Text(value.text).slice(value.sentences[line.sentence].span)),
    );
  },
  async job(texts, readingText, seconds) {
    const started = performance.now();
    const { name } = await client.submit(texts.map((text, n) => ({ text, itemId: `${n}` })), { readingText });
    const ended = await client.wait(name, { timeoutMs: seconds && 1000 * seconds });
    const results = [];
    for await (const { itemId, outcome } of client.results(name)) {
      results.push([itemId, outcome.value.reason ?? outcome.value.content]);
    }
    const state = `JOB_STATE_${gistmark.JobState[ended.state]}`;
    return { state, results, seconds: (performance.now() - started) / 1000 };
  },
};

const outcomes = [];
for (const [name, ...rest] of plan.steps) {
  try {
    outcomes.push(await steps[name](...rest));
  } catch (error) {
    if (!(error instanceof gistmark.GistmarkError)) throw error;
    const status = gistmark.Code[error.code].replace(/\B[A-Z]/g, "_$&").toUpperCase();
    outcomes.push({ error: [status, error.reason, error.retrySeconds ?? null] });
  }
}
client.close();
console.log(JSON.stringify(outcomes));
