import { describeWith } from '@weir/testing/describe-with';
import { expectAccessible, type Visitor } from './browser';
import { type Customer, type Installation, startInstallation } from './installation';
import { accessJobs } from './jobs/access.jobs';
import { keyJobs } from './jobs/key.jobs';
import { planJobs } from './jobs/plan.jobs';
import { readingJobs } from './jobs/reading.jobs';
import { roleJobs } from './jobs/role.jobs';
import { tenantJobs } from './jobs/tenant.jobs';

/** A platform admin at work on one customer. The tests run in order, in one browser tab. */
export interface Scene {
  installation: Installation;
  customer: Customer;
  visitor: Visitor;
  /** Fails on any serious axe finding on the page as it stands. */
  audit(): Promise<void>;
}

describeWith('chromium')("an operator's jobs", () => {
  const scene = { audit: () => expectAccessible(scene.visitor.page) } as Scene;
  beforeAll(async () => {
    scene.installation = await startInstallation();
    await scene.installation.addCustomer('Bystander');
  });
  afterAll(() => scene.installation.stop());

  describe('a platform admin', () => {
    beforeAll(async () => {
      scene.customer = await scene.installation.addCustomer('First customer');
      scene.visitor = await scene.installation.signIn({ name: 'Platform admin', role: 'admin' });
    });
    afterEach(() => expect(scene.visitor.takeErrors()).toEqual([]));
    afterAll(() => scene.visitor.page.context().close());

    readingJobs(scene);
    planJobs(scene);
    keyJobs(scene);
    accessJobs(scene);
    tenantJobs(scene);
  });

  describe('what differs for other roles', () => roleJobs(scene));
});
