export { OperatorsPage as default } from '../../../operators/operators.page';

export const metadata = { title: 'Operators' };
