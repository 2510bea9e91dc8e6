import type { Decision } from './types';

export interface FieldError {
  /** Dotted, such as `limits.0.capacity`. */
  path: string;
  message: string;
}

export interface WeirErrorFields {
  code: string;
  status?: number;
  requestId?: string;
  errors?: FieldError[];
  cause?: unknown;
}

/** Weir answered with a problem, or gave no usable answer (`unavailable`). */
export class WeirError extends Error {
  override readonly name = 'WeirError';
  readonly code: string;
  /** Absent when no answer came. */
  readonly status: number | undefined;
  readonly requestId: string | undefined;
  /** The fields at fault, for `invalid_request`. */
  readonly errors: FieldError[];

  constructor(message: string, { code, status, requestId, errors = [], cause }: WeirErrorFields) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.status = status;
    this.requestId = requestId;
    this.errors = errors;
  }
}

/** A refusal, where it must not go unnoticed: `acquire`, `withReservation` and `charge`. */
export class RefusedError extends Error {
  override readonly name = 'RefusedError';

  constructor(readonly decision: Decision) {
    const { code, aboveQuota } = decision;
    const figures = aboveQuota && ` (${aboveQuota.asked} asked, ${aboveQuota.remaining} left)`;
    super(`Weir refused the call: ${code}${figures ?? ''}`);
  }
}
