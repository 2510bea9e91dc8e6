export {
  type HttpRefusal,
  httpRefusal,
  keyFromHeaders,
  rateLimitFields,
  type RefusalProblem,
} from '@weir/http';
export type { HeldCall, Reservation } from './decisions/reservation';
export { type FieldError, RefusedError, WeirError } from './errors';
export type { QuotaOptions } from './middleware/quota-options';
export type { CallOptions, ChangeOptions, WeirOptions } from './options';
export * from './types';
export { Weir } from './weir';
