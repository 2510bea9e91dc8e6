export * from './condition-index';
export * from './price';
export * from './price-faults';
export * from './price-list';
export * from './pricer';
export { rateFault, shiftedDecimal } from './rate';
