import { BinaryReader } from "@bufbuild/protobuf/wire";
import { Code, ConnectError } from "@connectrpc/connect";

// With no reason, these are how a broken connection shows.
const BROKEN = [Code.Aborted, Code.Canceled, Code.DataLoss, Code.Internal, Code.Unknown];

/** A failed call. `reason` is such as `EMPTY_TEXT`, or empty if the failure was in gRPC itself. */
export class GistmarkError extends Error {
  override readonly name = "GistmarkError";

  constructor(
    readonly code: Code,
    message: string,
    readonly reason = "",
    readonly metadata: Readonly<Record<string, string>> = {},
  ) {
    super(message);
  }

  /** How long to wait before trying again, when a quota was exceeded. */
  get retrySeconds(): number | undefined {
    return this.metadata.retry_seconds ? Number(this.metadata.retry_seconds) : undefined;
  }
}

export function typedError(thrown: unknown): GistmarkError {
  const error = ConnectError.from(thrown);
  for (const detail of error.details) {
    if ("type" in detail && detail.type === "google.rpc.ErrorInfo") {
      const metadata = fields(detail.value, 3).map((entry) => [text(entry, 1), text(entry, 2)]);
      return new GistmarkError(error.code, error.rawMessage, text(detail.value, 1), Object.fromEntries(metadata));
    }
  }
  return new GistmarkError(BROKEN.includes(error.code) ? Code.Unavailable : error.code, error.rawMessage);
}

/** Every field of `ErrorInfo` is length-delimited, so it is read without its generated code. */
function fields(message: Uint8Array, number: number): Uint8Array[] {
  const [reader, found] = [new BinaryReader(message), [] as Uint8Array[]];
  while (reader.pos < reader.len) {
    const [field, type] = reader.tag();
    if (field === number) found.push(reader.bytes());
    else reader.skip(type);
  }
  return found;
}

function text(message: Uint8Array, number: number): string {
  return new TextDecoder().decode(fields(message, number)[0]);
}
