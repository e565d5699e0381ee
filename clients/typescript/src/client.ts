import { setTimeout as sleep } from "node:timers/promises";
import type { DescMessage, MessageInitShape } from "@bufbuild/protobuf";
import { type Client as Service, Code, createClient, type Interceptor } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { typedError } from "./errors.js";
import { type Assignment, AssignmentService } from "./gen/gistmark/v1/assignments_pb.js";
import { type Job, JobService } from "./gen/gistmark/v1/jobs_pb.js";
import { ModelService } from "./gen/gistmark/v1/models_pb.js";
import { type DocumentSchema, ReadingService, type SummarizeReadingResponse } from "./gen/gistmark/v1/readings_pb.js";
import type { ItemResult } from "./gen/gistmark/v1/results_pb.js";
import { type AnalyzeReviewResponse, type ReviewSchema, ReviewService } from "./gen/gistmark/v1/reviews_pb.js";
import { type ScoreSummaryResponse, ScoringService, type SummarySchema } from "./gen/gistmark/v1/scoring_pb.js";
import { withRetries } from "./retries.js";

const CHUNK_ITEMS = 1000;
const CHUNK_UNITS = 1_000_000;
const PAGE_SIZE = 1000;
const RESUME_MS = 200;
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\]):\d+$/;

export interface ClientOptions {
  apiKey?: string;
  /** On by default, except on loopback. The contents of PEM files name an authority and a certificate. */
  tls?: boolean | { ca?: string | Buffer; cert?: string | Buffer; key?: string | Buffer };
  /** For each call, within which it waits for a server that is down. 60,000 by default. */
  timeoutMs?: number;
}

interface JobOptions {
  model?: string;
  /** Made up if you give none. Your own makes a call safe to repeat after your program restarts. */
  requestId?: string;
}

type Source = { readingText: string } | { reading: string } | { assignment: string };
type ScoringOptions = Source & JobOptions & { question?: string; keyIdeas?: string[] };
type SummarizingOptions = JobOptions & { words?: number; abstractive?: boolean; language?: string; question?: string };
type Item<Schema extends DescMessage> = string | MessageInitShape<Schema>;

/** Calls a Gistmark server over gRPC. A retry never submits anything twice. */
export class Client {
  /** Every method of the API, with the same deadline, retries and errors. */
  readonly services: {
    assignments: Service<typeof AssignmentService>;
    jobs: Service<typeof JobService>;
    models: Service<typeof ModelService>;
    readings: Service<typeof ReadingService>;
    reviews: Service<typeof ReviewService>;
    scoring: Service<typeof ScoringService>;
  };
  readonly #session: Http2SessionManager;
  readonly #timeoutMs: number;

  constructor(address = "127.0.0.1:50051", { apiKey, tls, timeoutMs = 60_000 }: ClientOptions = {}) {
    const baseUrl = `${(tls ?? !LOOPBACK.test(address)) ? "https" : "http"}://${address}`;
    const authorize: Interceptor = (next) => (request) => {
      if (apiKey) request.header.set("authorization", `Bearer ${apiKey.trim()}`);
      return next(request);
    };
    this.#timeoutMs = timeoutMs;
    this.#session = new Http2SessionManager(baseUrl, { pingIntervalMs: 30_000 }, typeof tls === "object" ? tls : {});
    const grpc = createGrpcTransport({ baseUrl, sessionManager: this.#session, interceptors: [authorize] });
    const transport = withRetries(grpc, timeoutMs);
    this.services = {
      assignments: createClient(AssignmentService, transport),
      jobs: createClient(JobService, transport),
      models: createClient(ModelService, transport),
      readings: createClient(ReadingService, transport),
      reviews: createClient(ReviewService, transport),
      scoring: createClient(ScoringService, transport),
    };
  }

  /** Scores one summary, and waits. */
  score(summary: Item<typeof SummarySchema>, options: ScoringOptions): Promise<ScoreSummaryResponse> {
    return this.services.scoring.scoreSummary({ ...scoringFields(options), summary: asMessage(summary) });
  }

  /** Uploads summaries as one job. Repeating a `requestId` resumes a broken upload. */
  submit(summaries: readonly Item<typeof SummarySchema>[], options: ScoringOptions): Promise<Job> {
    const { scoring } = this.services;
    return upload(
      summaries.map(asMessage),
      (first, itemCount) => scoring.createScoringJob({ ...scoringFields(options), summaries: first, itemCount }),
      (job, offset, chunk) => scoring.addSummaries({ job, offset, summaries: chunk }),
    );
  }

  analyzeReview(review: Item<typeof ReviewSchema>, options: JobOptions = {}): Promise<AnalyzeReviewResponse> {
    return this.services.reviews.analyzeReview({ ...options, review: asMessage(review) });
  }

  submitReviews(reviews: readonly Item<typeof ReviewSchema>[], options: JobOptions = {}): Promise<Job> {
    const service = this.services.reviews;
    return upload(
      reviews.map(asMessage),
      (first, itemCount) => service.createReviewJob({ ...options, reviews: first, itemCount }),
      (job, offset, chunk) => service.addReviews({ job, offset, reviews: chunk }),
    );
  }

  /** Outlines and summarises one reading, or a registered one by its name, and waits. */
  summarize(
    reading: Item<typeof DocumentSchema> | { name: string },
    { model, requestId, ...options }: SummarizingOptions = {},
  ): Promise<SummarizeReadingResponse> {
    const source =
      typeof reading === "object" && "name" in reading
        ? ({ case: "reading", value: reading.name } as const)
        : ({ case: "document", value: asMessage(reading) } as const);
    return this.services.readings.summarizeReading({ source, options, model, requestId });
  }

  submitReadings(
    readings: readonly Item<typeof DocumentSchema>[],
    { model, requestId, ...options }: SummarizingOptions = {},
  ): Promise<Job> {
    const service = this.services.readings;
    return upload(
      readings.map(asMessage),
      (documents, itemCount) => service.createSummarizingJob({ options, model, requestId, documents, itemCount }),
      (job, offset, documents) => service.addDocuments({ job, offset, documents }),
    );
  }

  /** Yields the job as it changes until it ends, through server restarts. */
  async *watch(name: string, { timeoutMs = Infinity } = {}): AsyncGenerator<Job> {
    const deadline = performance.now() + timeoutMs;
    const left = () => Math.ceil(deadline - performance.now());
    for (;;) {
      // Unlike the stream, this call gives up on a server that does not come back.
      await this.services.jobs.getJob({ name }, { timeoutMs: Math.min(this.#timeoutMs, left()) });
      const stop = new AbortController();
      try {
        const limit = timeoutMs === Infinity ? undefined : Math.max(1, left());
        for await (const job of this.services.jobs.watchJob({ name }, { timeoutMs: limit, signal: stop.signal })) {
          yield job;
          if (job.endTime) return;
        }
      } catch (thrown) {
        const error = typedError(thrown);
        if (error.code !== Code.Unavailable) throw error;
      } finally {
        stop.abort();
      }
      await sleep(RESUME_MS);
    }
  }

  /** Returns the job once it has ended, in whichever state. */
  async wait(name: string, options: { timeoutMs?: number } = {}): Promise<Job> {
    let latest!: Job;
    for await (latest of this.watch(name, options));
    return latest;
  }

  /** Yields every item of the job in order, with its outcome so far. */
  async *results(job: string): AsyncGenerator<ItemResult> {
    for await (const page of pages((at) => this.services.jobs.listResults({ ...at, parent: job }))) yield* page.results;
  }

  async *jobs(): AsyncGenerator<Job> {
    for await (const page of pages(this.services.jobs.listJobs)) yield* page.jobs;
  }

  async *assignments(): AsyncGenerator<Assignment> {
    for await (const page of pages(this.services.assignments.listAssignments)) yield* page.assignments;
  }

  close(): void {
    this.#session.abort();
  }
}

function scoringFields({ question, keyIdeas, model, requestId, ...given }: ScoringOptions) {
  const source =
    "assignment" in given
      ? ({ case: "assignment", value: given.assignment } as const)
      : "reading" in given
        ? ({ case: "reading", value: given.reading } as const)
        : ({ case: "readingText", value: given.readingText } as const);
  return { source, question, keyIdeas, model, requestId };
}

/** A text is cut far past what a server scores, so that it can be sent and fail alone. */
function asMessage<Message extends { text?: string }>(item: string | Message): Message {
  const message = typeof item === "string" ? ({ text: item } as Message) : item;
  return { ...message, text: message.text?.slice(0, CHUNK_UNITS) };
}

async function upload<Message extends { text?: string }>(
  items: Message[],
  create: (first: Message[], itemCount: number) => Promise<Job>,
  add: (job: string, offset: number, chunk: Message[]) => Promise<Job>,
): Promise<Job> {
  let job: Job | undefined;
  for (let start = 0, end = 0; !job || start < items.length; start = end) {
    for (let units = 0; end < items.length && end - start < CHUNK_ITEMS && units < CHUNK_UNITS; end++) {
      units += items[end]?.text?.length ?? 0;
    }
    const chunk = items.slice(start, end);
    job = await (job ? add(job.name, start, chunk) : create(chunk, items.length));
  }
  return job;
}

async function* pages<Page extends { nextPageToken: string }>(
  list: (at: { pageSize: number; pageToken: string }) => Promise<Page>,
): AsyncGenerator<Page> {
  let pageToken = "";
  do {
    const page = await list({ pageSize: PAGE_SIZE, pageToken });
    yield page;
    pageToken = page.nextPageToken;
  } while (pageToken);
}
