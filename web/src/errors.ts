/**
 * A failure of the shell or its filesystem. The code is an errno such as `ENOENT`, or one of
 * `LIMIT`, `CANCELLED`, `WOULD_BLOCK`, `MISSING`, `CLOSED`, `CRASHED` and `FAILED`.
 */
export class WhelkError extends Error {
  override readonly name = "WhelkError";
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** An error as it passes between Go and JavaScript. */
export interface Failure {
  code: string;
  message: string;
}

export function failureOf(thrown: unknown): Failure {
  try {
    const { code, message } = Object(thrown) as Partial<Record<keyof Failure, unknown>>;
    return { code: typeof code === "string" ? code : "", message: typeof message === "string" ? message : String(thrown) };
  } catch {
    return { code: "", message: "a value that cannot be printed was thrown" };
  }
}
