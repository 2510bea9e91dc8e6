import {
  type CanActivate,
  type ExecutionContext,
  HttpException,
  Inject,
  Injectable,
} from '@nestjs/common';
import { Weir, type WeirOptions } from '@weir/sdk';
import { admit, type QuotaOptions } from '../middleware/admission';
import { type GuardedRequest, QUOTA_METADATA } from './quota.decorators';

export const MODULE_OPTIONS = 'weir:options';

export interface WeirModuleOptions extends WeirOptions {
  /** Every HTTP route without `@SkipQuota()` (the default), or only those with `@Quota()`. */
  protect?: 'all' | 'decorated';
  /** What applies where `@Quota()` does not say otherwise. */
  defaults?: QuotaOptions<never>;
}

type Declared = QuotaOptions<GuardedRequest> | false | undefined;

/** So that a request is charged once, even where the guard is applied twice. */
const admitted = new WeakSet<object>();

/** `WeirModule` applies this to the whole application. */
@Injectable()
export class QuotaGuard implements CanActivate {
  constructor(
    @Inject(Weir) private readonly weir: Weir,
    @Inject(MODULE_OPTIONS) private readonly options: WeirModuleOptions,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const ofController: Declared = Reflect.getMetadata(QUOTA_METADATA, context.getClass());
    const ofRoute: Declared = Reflect.getMetadata(QUOTA_METADATA, context.getHandler());
    const declared = ofRoute ?? ofController;
    if (declared === false || (!declared && this.options.protect === 'decorated')) return true;
    if (context.getType() !== 'http') {
      if (declared) throw new Error('@Quota() works on HTTP routes only. Call Weir.check here.');
      return true;
    }

    const http = context.switchToHttp();
    const request = http.getRequest<GuardedRequest>();
    if (admitted.has(request)) return true;
    const defaults = this.options.defaults as Declared;
    const admission = await admit(this.weir, request, { ...defaults, ...ofController, ...ofRoute });

    const response = http.getResponse<{ header(name: string, value: string): unknown }>();
    for (const [name, value] of Object.entries(admission.headers)) response.header(name, value);
    if (!admission.allowed) throw new HttpException(admission.problem, admission.status);
    request.weir = admission.decision;
    admitted.add(request);
    return true;
  }
}
