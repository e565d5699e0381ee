import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { create, toBinary } from "@bufbuild/protobuf";
import { Code, type Transport } from "@connectrpc/connect";
import { GistmarkError, typedError } from "./errors.js";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;

/** Every call is safe to repeat once it has a request id, so all are retried until their deadline. */
export function withRetries(transport: Transport, defaultTimeoutMs: number): Transport {
  return {
    stream: transport.stream.bind(transport),
    async unary(method, signal, timeoutMs, header, input, values) {
      const takesId = "requestId" in method.input.field && !(input as { requestId?: string }).requestId;
      const request = create(method.input, takesId ? { ...input, requestId: randomUUID() } : input);
      toBinary(method.input, request); // A value of the wrong type must fail here, and not be retried.
      const deadline = performance.now() + (timeoutMs ?? defaultTimeoutMs);
      const left = () => Math.floor(deadline - performance.now());
      let cause = "";
      for (let pause = FIRST_PAUSE_MS, ms = left(); ms > 0; pause *= 2, ms = left()) {
        try {
          return await transport.unary(method, signal, ms, header, request, values);
        } catch (thrown) {
          signal?.throwIfAborted();
          const error = typedError(thrown);
          if (error.code !== Code.Unavailable) throw error;
          cause = ` ${error.message}`;
        }
        const wait = (Math.min(pause, LONGEST_PAUSE_MS) * (1 + Math.random())) / 2;
        await sleep(Math.max(0, Math.min(wait, left())), undefined, { signal });
      }
      throw new GistmarkError(Code.DeadlineExceeded, `The time ran out.${cause}`);
    },
  };
}
