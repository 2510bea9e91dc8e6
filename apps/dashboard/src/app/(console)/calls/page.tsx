export { CallsPage as default } from '../../../calls/calls.page';

export const metadata = { title: 'Call log' };
