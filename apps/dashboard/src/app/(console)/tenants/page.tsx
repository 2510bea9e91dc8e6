export { TenantsPage as default } from '../../../tenants/tenants.page';

export const metadata = { title: 'Tenants' };
