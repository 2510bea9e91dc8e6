import {
  createParamDecorator,
  type CustomDecorator,
  type ExecutionContext,
  SetMetadata,
} from '@nestjs/common';
import type { HeaderSource } from '@weir/http';
import { QUOTA_RULES, type QuotaOptions } from '../middleware/quota-options';
import { checkOptions } from '../option-rules';
import type { Decision } from '../types';

export const QUOTA_METADATA = 'weir:quota';

/** Express's request or Fastify's. */
export interface GuardedRequest {
  headers: HeaderSource;
  weir?: Decision;
}

/** Sets the quota options of a route, or of a controller's routes. */
export function Quota<Request = GuardedRequest>(
  options: QuotaOptions<Request> = {},
): CustomDecorator {
  checkOptions(options, QUOTA_RULES);
  return SetMetadata(QUOTA_METADATA, options);
}

/** Opens a route, or a controller's routes, to callers with no key. */
export function SkipQuota(): CustomDecorator {
  return SetMetadata(QUOTA_METADATA, false);
}

/** A handler's parameter: the `Decision`, with the key's id, tenant and metadata. */
export const QuotaDecision: () => ParameterDecorator = createParamDecorator(
  (_: unknown, context: ExecutionContext) =>
    context.switchToHttp().getRequest<GuardedRequest>().weir,
);
