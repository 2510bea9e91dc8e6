export { ReportsPage as default } from '../../../reports/reports.page';

export const metadata = { title: 'Reports' };
