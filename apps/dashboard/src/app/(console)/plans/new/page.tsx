export { NewPlanPage as default } from '../../../../plans/new-plan.page';

export const metadata = { title: 'New plan' };
