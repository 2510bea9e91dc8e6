import type { CheckRequest, Labels, LimitInput, PriceInput } from '@weir/contracts';

const rate = (capacity: number, refill: number, intervalMs: number = 1000): LimitInput => ({
  name: 'rate',
  kind: 'bucket',
  capacity,
  refill,
  intervalMs,
});

const monthly = (amount: number, meter: string = 'permits'): LimitInput & { kind: 'budget' } => ({
  name: 'monthly',
  kind: 'budget',
  amount,
  period: 'month',
  meter,
});

const DOLLAR = 1_000_000;

export const PRICE_LIST = {
  name: 'Models',
  meter: 'microUsd',
  prices: [
    { when: { model: 'small-1' }, rates: { inputTokens: '0.5', outputTokens: '2.5' } },
    { when: { model: 'large-*' }, rates: { inputTokens: '5', outputTokens: '25' } },
  ] satisfies PriceInput[],
};

export const PLANS = {
  Free: [rate(10, 1), monthly(2_000_000)],
  Pro: [
    rate(60, 10),
    monthly(20_000_000),
    { ...rate(30, 6), name: 'rate-dry-run', mode: 'shadow', trialOf: 'rate' },
  ],
  Assistant: [
    rate(20, 120, 60_000),
    { ...rate(60_000, 60_000, 60_000), name: 'tokens', meter: 'tokens' },
    monthly(10_000_000, 'tokens'),
  ],
  'Pay as you go': [
    { ...monthly(20 * DOLLAR, 'microUsd'), overflowTo: 'credit' },
    { ...monthly(0, 'microUsd'), name: 'credit', period: 'lifetime', overflowTo: 'overage' },
    { ...monthly(50 * DOLLAR, 'microUsd'), name: 'overage' },
    {
      name: 'user-daily',
      kind: 'budget',
      meter: 'microUsd',
      amount: DOLLAR / 5,
      period: 'day',
      per: ['user'],
      when: { model: 'large-*' },
      overrides: [{ when: { user: 'u_2' }, amount: 20 * DOLLAR }],
    },
  ],
} satisfies Record<string, LimitInput[]>;

export interface SampleKey {
  name: string;
  plan: keyof typeof PLANS;
  fields?: { limits?: LimitInput[]; scopes?: string[]; status?: 'disabled'; labels?: Labels };
  /** Its `monthly` budget starts this full. */
  spentShare?: number;
  /** Granted once to its `credit` budget. */
  credit?: number;
  /** Calls a second, on average, this many seconds into the demo. */
  pace(second: number): number;
  call?(): Pick<CheckRequest, 'cost' | 'scope' | 'labels'>;
}

export interface SampleTenant {
  fields: { name: string; timeZone: string; billingDay?: number; limits?: LimitInput[] };
  hasPriceList?: boolean;
  keys: SampleKey[];
}

const wave = (second: number, periodSeconds: number): number =>
  1 + 0.7 * Math.sin((2 * Math.PI * second) / periodSeconds);

/** Of a hundred end users, the first few make most of the calls. */
function modelCall(): Pick<CheckRequest, 'cost' | 'labels'> {
  const user = `u_${1 + Math.floor(100 * Math.random() ** 4)}`;
  const draw = Math.random();
  // The price list lacks `medium-3`, so that there is something unpriced to see.
  const model = draw < 0.03 ? 'medium-3' : draw < 0.4 ? 'large-2' : 'small-1';
  const inputTokens = 150 + Math.floor(Math.random() * 1000);
  const outputTokens = 50 + Math.floor(Math.random() * 400);
  return { labels: { user, model }, cost: { inputTokens, outputTokens } };
}

export const TENANTS: SampleTenant[] = [
  {
    fields: { name: 'Storefront', timeZone: 'America/New_York', limits: [monthly(50_000_000)] },
    keys: [
      { name: 'Web shop', plan: 'Pro', pace: (second) => 6 * wave(second, 420) },
      { name: 'Mobile app', plan: 'Pro', pace: (second) => 3 * wave(second, 170) },
      { name: 'Catalogue sync', plan: 'Pro', pace: (second) => (second % 140 < 8 ? 45 : 0) },
      { name: 'Retired kiosk', plan: 'Free', fields: { status: 'disabled' }, pace: () => 0.2 },
    ],
  },
  {
    fields: { name: 'Search team', timeZone: 'Europe/Berlin', billingDay: 15 },
    keys: [
      { name: 'Crawler', plan: 'Free', pace: (second) => (second % 75 < 20 ? 5 : 0.5) },
      {
        name: 'Autocomplete',
        plan: 'Free',
        fields: { limits: [monthly(5000)] },
        spentShare: 0.88,
        pace: () => 0.7,
      },
      {
        name: 'Index reader',
        plan: 'Pro',
        fields: { scopes: ['read'] },
        pace: () => 2,
        call: () => ({ scope: Math.random() < 0.1 ? 'write' : 'read' }),
      },
    ],
  },
  {
    fields: { name: 'Support desk', timeZone: 'Asia/Kolkata' },
    hasPriceList: true,
    keys: [
      {
        name: 'Chat assistant',
        plan: 'Assistant',
        spentShare: 0.62,
        pace: (second) => wave(second, 300),
        call: () => ({ cost: { tokens: 200 + Math.floor(Math.random() * 1400) } }),
      },
      {
        name: 'Help widget',
        plan: 'Pay as you go',
        fields: { labels: { team: 'support' } },
        spentShare: 0.8,
        credit: 10 * DOLLAR,
        pace: (second) => 2 * wave(second, 240),
        call: modelCall,
      },
      {
        name: 'Trial account',
        plan: 'Free',
        fields: { limits: [monthly(1000)] },
        spentShare: 1,
        pace: () => 0.5,
      },
    ],
  },
];

/** The key of the printed command: small enough to exhaust by hand. */
export const TRY_ME = { name: 'Try me', limits: [rate(3, 1, 10_000)] };
