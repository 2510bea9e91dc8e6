import type { Request, RequestHandler } from 'express';
import { admit, type Checker, type QuotaOptions } from './middleware/admission';
import type { Decision } from './types';

declare global {
  // eslint-disable-next-line @typescript-eslint/no-namespace -- how Express's types are extended
  namespace Express {
    interface Request {
      /** Set behind Weir's `quota` middleware. */
      weir: Decision;
    }
  }
}

/** Express middleware that answers a refusal itself, and otherwise sets `request.weir`. */
export function quota(weir: Checker, options: QuotaOptions<Request> = {}): RequestHandler {
  return (request, response, next) => {
    admit(weir, request, options)
      .then((admission) => {
        response.set(admission.headers);
        if (!admission.allowed) return response.status(admission.status).json(admission.problem);
        request.weir = admission.decision;
        return next();
      })
      .catch(next);
  };
}
