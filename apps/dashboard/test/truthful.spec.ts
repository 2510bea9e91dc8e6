import { freePort } from '@weir/testing/child';
import { describeWith } from '@weir/testing/describe-with';
import { type OidcProvider, startOidcProvider } from '@weir/testing/oidc-provider';
import type { Visitor } from './browser';
import { type Installation, startInstallation } from './installation';
import { actionCases } from './truthful/action.cases';
import { choosingCases } from './truthful/choosing.cases';
import { editingCases } from './truthful/editing.cases';
import { figureCases } from './truthful/figure.cases';
import { formCases } from './truthful/form.cases';
import { peopleCases } from './truthful/people.cases';

/** A platform admin's browser on one process. What `installation.api` does goes through another. */
export interface Stage {
  installation: Installation;
  provider: OidcProvider;
  visitor: Visitor;
}

describeWith(
  'chromium',
  'postgres',
  'redis',
)('the dashboard, on two processes', () => {
  const stage = {} as Stage;

  beforeAll(async () => {
    stage.provider = await startOidcProvider();
    const PORT = String(await freePort());
    const env = { ...stage.provider.env, PORT, WEIR_PUBLIC_URL: `http://127.0.0.1:${PORT}` };
    stage.installation = await startInstallation({ env, twoProcesses: true });
    stage.visitor = await stage.installation.signIn(
      { name: 'Platform admin', role: 'admin' },
      '/keys/',
    );
  });
  afterEach(async () => {
    const { page, questions, takeErrors } = stage.visitor;
    await page.unrouteAll({ behavior: 'ignoreErrors' });
    Object.assign(questions, { asked: [], agrees: true });
    // These cases provoke refusals and lost answers, each of which Chromium logs.
    expect(takeErrors().filter((error) => !error.includes('Failed to load resource'))).toEqual([]);
  });
  afterAll(() => Promise.all([stage.installation.stop(), stage.provider.stop()]));

  describe('forms', () => formCases(stage));
  describe('actions', () => actionCases(stage));
  describe('edits', () => editingCases(stage));
  describe('figures', () => figureCases(stage));
  describe('choosing', () => choosingCases(stage));
  describe('people', () => peopleCases(stage));
});
