import { describeWith } from '@weir/testing/describe-with';
import { expectAccessible, type Visitor } from './browser';
import { type Customer, type Installation, startInstallation } from './installation';
import { accessJobs } from './jobs/access.jobs';
import { keyJobs } from './jobs/key.jobs';
import { planJobs } from './jobs/plan.jobs';
import { readingJobs } from './jobs/reading.jobs';
import { tenantJobs } from './jobs/tenant.jobs';

/** One role at work on a customer of its own. Its tests run in order, in one browser tab. */
export interface Scene {
  installation: Installation;
  customer: Customer;
  visitor: Visitor;
  isAdmin: boolean;
  seesAllTenants: boolean;
  /** Fails on any serious axe finding on the page as it stands. */
  audit(): Promise<void>;
}

const ROLES = [
  { name: 'Platform admin', role: 'admin', seesAllTenants: true, colorScheme: 'light' },
  { name: 'Tenant admin', role: 'admin', seesAllTenants: false, colorScheme: 'dark' },
  { name: 'Viewer', role: 'viewer', seesAllTenants: true, colorScheme: 'light' },
] as const;

describeWith('chromium')("an operator's jobs", () => {
  let installation: Installation;
  beforeAll(async () => {
    installation = await startInstallation();
    await installation.addCustomer('Bystander');
  });
  afterAll(() => installation.stop());

  describe.each(ROLES)('$name', ({ name, role, seesAllTenants, colorScheme }) => {
    const scene = { isAdmin: role === 'admin', seesAllTenants } as Scene;

    beforeAll(async () => {
      const customer = await installation.addCustomer(`${name} customer`);
      const tenantId = seesAllTenants ? undefined : customer.tenant.id;
      const visitor = await installation.signIn({ name, role, tenantId });
      await visitor.page.emulateMedia({ colorScheme });
      Object.assign(scene, {
        installation,
        customer,
        visitor,
        audit: () => expectAccessible(visitor.page),
      });
    });
    afterEach(() => expect(scene.visitor.takeErrors()).toEqual([]));
    afterAll(() => scene.visitor.page.context().close());

    readingJobs(scene);
    if (scene.isAdmin) {
      planJobs(scene);
      keyJobs(scene);
      accessJobs(scene);
    }
    if (scene.isAdmin && seesAllTenants) tenantJobs(scene);
  });
});
