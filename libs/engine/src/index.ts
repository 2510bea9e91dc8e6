export type * from './change';
export * from './rules/balance-id';
export * from './rules/calendar';
