import { budget } from '@weir/testing/limits';
import { expectAccessible, expectText, type Visitor } from '../browser';
import type { Desk } from '../features.spec';
import type { Installation } from '../installation';

export function scheduleCases(desk: Desk) {
  const limits = [budget(0, 'lifetime', { name: 'credit', meter: 'microUsd' })];
  let installation: Installation;
  let visitor: Visitor;
  let ids: { tenant: string; key: string };
  let free: { id: string };

  beforeAll(async () => {
    ({ installation, visitor } = desk);
    const key = await installation.api.createKey({ limits }, { limits });
    ids = { tenant: key.tenantId, key: key.id };
    free = await installation.api.create('/v1/plans', { name: 'Free', limits: [] });
  });

  it.each(['tenant', 'key'])(
    "shows a %s's grants, and schedules and cancels its plan",
    async (kind) => {
      const { api } = installation;
      const { page } = visitor;
      const path = `/v1/${kind}s/${ids[kind]}`;
      for (const expiresAt of [undefined, '2099-03-01T11:00:00Z']) {
        const grant = {
          limitName: 'credit',
          amount: 50e6,
          expiresAt,
          idempotencyKey: `${expiresAt}`,
        };
        await api.post(`${path}/grants`, grant).expect(200);
      }
      await api
        .post('/v1/charges', { [`${kind}Id`]: ids[kind], cost: { microUsd: 12.5e6 } })
        .expect(200);
      await visitor.open(`/${kind}s/detail/?id=${ids[kind]}`);
      await expectText(visitor.card('Grants'), /\$50\$37\.50Mar 1, 2099, 12:00.*\$50–Never/);

      await visitor.choose('More actions', 'Schedule a plan');
      await visitor.pick('Next plan', 'Free');
      await visitor.fill({ From: '2099-02-01T00:00' });
      await visitor.confirm('Schedule');
      await expectText(page.getByRole('main'), 'Moves to Free on Feb 1, 2099');
      expect((await api.get(path)).body.nextPlan.at).toBe('2099-01-31T23:00:00.000Z');
      if (kind === 'tenant') await expectAccessible(page);

      await visitor.press('Change or cancel');
      await visitor.pick('Next plan', 'No change');
      await visitor.confirm('Cancel the change');
      expect((await api.get(path)).body).not.toHaveProperty('nextPlan');
    },
  );

  it('subscribes a tenant with a new month, to budgets that roll over or have no ceiling', async () => {
    const { api } = installation;
    const { page } = visitor;
    const limits = [
      budget(100, 'year', { name: 'included', rollover: { max: 150 }, overflowTo: 'overage' }),
      budget(null, 'month', { name: 'overage' }),
    ];
    const { id } = await api.create('/v1/tenants', { name: 'Subscriber', planId: free.id, limits });
    await api.create('/v1/plans', { name: 'Yearly', limits: [] });
    await api.post('/v1/charges', { tenantId: id, cost: 130 }).expect(200);
    await visitor.open(`/tenants/detail/?id=${id}`);
    const main = page.getByRole('main');
    await expectText(main, '100 a year (up to 150 rolls over), then more with no ceiling');
    await expectText(main, '30 used, with no limit');

    await visitor.press('Edit');
    await visitor.pick('Plan', 'Yearly');
    await page.getByRole('dialog').locator('summary').first().click();
    await visitor.fill({ 'Roll over up to': '200' });
    await page.getByLabel('Start a new billing month').check();
    await visitor.confirm('Save');
    await expectText(visitor.card('Statements'), /Yearly.*Free/);
    await expectText(main, '100 a year (up to 200 rolls over), then more with no ceiling');
    await expectText(main, /overage\s*0 used, with no limit/);
  });

  async function openTenant(fields: object) {
    const { id } = await installation.api.create('/v1/tenants', { name: 'Payer', ...fields });
    await visitor.open(`/tenants/detail/?id=${id}`);
    return `/v1/tenants/${id}`;
  }
  const read = async (path: string) => (await installation.api.get(path)).body;
  const at = '2099-02-01T12:00:00.000Z';

  it('says what credit a next plan will drop, and waits for consent', async () => {
    const { api } = installation;
    const plan = await api.create('/v1/plans', { name: 'Prepaid', limits });
    const path = await openTenant({ planId: plan.id });
    await api.post(`${path}/grants`, { limitName: 'credit', amount: 41e6, idempotencyKey: 'a' });
    await visitor.choose('More actions', 'Schedule a plan');
    await visitor.pick('Next plan', 'Free');
    await expectText(
      visitor.dialog,
      /When the plan takes over.*\$41 of prepaid credit can no longer be spent/,
    );
    await visitor.press('Schedule');
    await visitor.dialog.getByLabel('Put the balance of credit out of use').check();
    expect(await read(path)).not.toHaveProperty('nextPlan');
    await visitor.confirm('Schedule');
    expect(await read(path)).toMatchObject({ nextPlanName: 'Free' });
  });

  it('asks before a plan leaves credit dormant, shows that credit, and voids it', async () => {
    const { api } = installation;
    const { page } = visitor;
    const plan = await api.create('/v1/plans', { name: 'Wallet', limits });
    const path = await openTenant({ planId: plan.id });
    const tenantPage = page.url();
    await visitor.choose('Actions for credit', 'Top up');
    await visitor.fill({ 'Amount (USD)': '30', Reason: 'Order 7' });
    await visitor.confirm('Top up');

    await visitor.open(`/plans/detail/?id=${plan.id}`);
    await visitor.fill({ 'Limit name': 'wallet' });
    await visitor.press('Preview and save');
    await visitor.press('Save and enforce');
    await expectText(visitor.dialog, '"credit" has unspent credit of');
    expect(visitor.takeErrors()).toEqual([expect.stringContaining('409')]);
    await visitor.dialog.getByLabel('Leave this credit dormant').check();
    await visitor.confirm('Save and enforce');

    await visitor.open(tenantPage);
    await expectText(visitor.card('Balances'), /credit\s+Dormant.*keeps \$30 of credit/);
    await expectText(visitor.card('Grants'), 'Order 7');
    await expectAccessible(page);
    await visitor.press('Void');
    await expectText(visitor.dialog, 'takes back up to $30');
    await visitor.confirm('Void');
    expect(await read(`${path}/grants`)).toMatchObject({ items: [{ voided: 30e6 }] });
    await expectText(visitor.card('Grants'), '$30 voided');
  });

  it('says that a change of plan cancels the next one', async () => {
    await installation.api.create('/v1/plans', { name: 'Plus' });
    const path = await openTenant({ nextPlan: { planId: free.id, at } });
    await visitor.press('Edit');
    await visitor.pick('Plan', 'Plus');
    await expectText(visitor.dialog, 'Changing the plan cancels the move to Free on Feb 1, 2099');
    await visitor.confirm('Save');
    expect(await read(path)).not.toHaveProperty('nextPlan');
  });

  it("asks before it replaces another operator's next plan", async () => {
    const { api } = installation;
    const nextPlan = { planId: (await api.create('/v1/plans', { name: 'Team' })).id, at };
    const path = await openTenant({});
    await visitor.choose('More actions', 'Schedule a plan');
    await visitor.pick('Next plan', 'Free');
    await api.patch(path, { nextPlan }).expect(200);
    await visitor.press('Schedule');
    await expectText(visitor.dialog, 'Keep mine: Free, from the end of the billing month');
    await visitor.dialog.getByLabel('Keep theirs: Team, from Feb 1, 2099').check();
    await visitor.confirm('Schedule');
    expect(await read(path)).toMatchObject({ nextPlan });
  });

  it('says that a new billing day is pending', async () => {
    await installation.api.patch(`/v1/tenants/${ids.tenant}`, { billingDay: 15 }).expect(200);
    await visitor.open(`/tenants/detail/?id=${ids.tenant}`);
    await expectText(visitor.page.getByRole('main'), 'Billing day 15 in UTC applies from');
  });
}
