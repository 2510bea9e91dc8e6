export { PlanPage as default } from '../../../../plans/plan.page';

export const metadata = { title: 'Plan' };
