export { TenantPage as default } from '../../../../tenants/tenant.page';

export const metadata = { title: 'Tenant' };
