export type { Reservation } from './decisions/reservation';
export { type FieldError, RefusedError, WeirError } from './errors';
export type { QuotaOptions } from './middleware/admission';
export { type HttpRefusal, httpRefusal, type RefusalProblem } from './middleware/http-refusal';
export { keyFromHeaders } from './middleware/key-from-headers';
export type { CallOptions, WeirOptions } from './options';
export { rateLimitFields } from './rate-limit-fields';
export * from './types';
export { Weir } from './weir';
