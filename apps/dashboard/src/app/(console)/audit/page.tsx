export { AuditPage as default } from '../../../audit/audit.page';

export const metadata = { title: 'Audit log' };
