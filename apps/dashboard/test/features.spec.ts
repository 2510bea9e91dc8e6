import { describeWith } from '@weir/testing/describe-with';
import type { Visitor } from './browser';
import { labelCases } from './features/label.cases';
import { priceCases } from './features/price.cases';
import { scheduleCases } from './features/schedule.cases';
import { type Installation, startInstallation } from './installation';

/** One Weir and one platform admin's tab, for every feature that needs no more. */
export interface Desk {
  installation: Installation;
  visitor: Visitor;
}

describeWith('chromium')('the dashboard', () => {
  const desk = {} as Desk;
  beforeAll(async () => {
    desk.installation = await startInstallation();
    desk.visitor = await desk.installation.signIn({ name: 'Admin', role: 'admin' }, '/plans/');
  });
  afterEach(() => expect(desk.visitor.takeErrors()).toEqual([]));
  afterAll(() => desk.installation.stop());

  describe('labels, chains and money', () => labelCases(desk));
  describe('what is to come for a tenant or key', () => scheduleCases(desk));
  describe('price lists', () => priceCases(desk));
});
