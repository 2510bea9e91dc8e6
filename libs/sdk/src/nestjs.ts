export { type GuardedRequest, Quota, QuotaDecision, SkipQuota } from './nest/quota.decorators';
export { QuotaGuard, type WeirModuleOptions } from './nest/quota.guard';
export { WeirModule, type WeirModuleAsyncOptions } from './nest/weir.module';
