export { PlansPage as default } from '../../../plans/plans.page';

export const metadata = { title: 'Plans' };
