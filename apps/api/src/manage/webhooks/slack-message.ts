import { DOLLAR_METER, type Labels } from '@weir/contracts';

/** Slack refuses a longer section. */
const MAX_LENGTH = 3000;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
const STRING_OR_NUMBER = /("(?:[^"\\]|\\.)*")|[-\d][-+.\deE]*/g;

/** What events say, with each number as its digits. An event has only some of these. */
interface Data extends Partial<Record<Field, string | null>> {
  labels?: Labels;
  meters?: string[];
  cost?: string | Record<string, string>;
}
type Field =
  | 'name'
  | 'tenantId'
  | 'tenantName'
  | 'tenantExternalId'
  | 'keyName'
  | 'limitName'
  | 'meter'
  | 'mode'
  | 'quota'
  | 'used'
  | 'percent'
  | 'chainRemaining'
  | 'resetsAt'
  | 'expiresAt'
  | 'from'
  | 'to'
  | 'imported'
  | 'priceListName'
  | 'planName'
  | 'previousPlanName'
  | 'remaining';

const counts = new Intl.NumberFormat('en-US');
const dollars = new Intl.NumberFormat('en-US', {
  style: 'currency',
  currency: 'USD',
  maximumFractionDigits: 6,
});

function amount(digits: Data['cost'] | null, meter: Data['meter']): string {
  return meter === DOLLAR_METER
    ? dollars.format(`${digits as string}e-6` as `${number}`)
    : `${counts.format(digits as `${number}`)} ${meter}`;
}

const time = (iso: Data['to']): string => `${iso!.slice(0, 16).replace('T', ' ')} UTC`;

function withLabels(subject: string, { labels = {} }: Data): string {
  const pairs = Object.entries(labels).map(([name, value]) => `${name} ${value}`);
  return pairs.length > 0 ? `${subject} (${pairs.join(', ')})` : subject;
}

function ownerOf(data: Data): string {
  const { tenantName, keyName } = data;
  return withLabels(keyName ? `${tenantName}, key "${keyName}"` : tenantName!, data);
}

function aboutBudget(news: string, data: Data): string {
  const { limitName, meter, used, quota, chainRemaining, resetsAt } = data;
  return [
    `${ownerOf(data)}: the ${data.mode === 'shadow' ? 'shadow ' : ''}budget "${limitName}" ${news}.`,
    quota && `It has used ${amount(used, meter)} of ${amount(quota, meter)}.`,
    chainRemaining && `Its chain can still pay ${amount(chainRemaining, meter)}.`,
    resetsAt && `It resets at ${time(resetsAt)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function sentenceOf(type: string, data: Data): string {
  const tenant = data.tenantName ?? data.tenantExternalId ?? data.tenantId;
  switch (type) {
    case 'webhook.test':
      return 'This is a test message from Weir.';
    case 'budget.warning':
      return aboutBudget(`has reached ${data.percent ?? 80}%`, data);
    case 'budget.exhausted':
      return aboutBudget('is spent', data);
    case 'budget.refused':
      return aboutBudget(`refused a call that cost ${amount(data.cost, data.meter)}`, data);
    case 'price.missing':
      return `${withLabels(tenant!, data)}: the price list "${data.priceListName}" has no rate for ${data.meters!.join(', ')}.`;
    case 'grant.expired':
      return `${ownerOf(data)}: a grant to "${data.limitName}" expired with ${amount(data.remaining, data.meter)} left.`;
    case 'tenant.plan_changed':
      return `${tenant}: the plan changed from ${data.previousPlanName ?? 'none'} to ${data.planName ?? 'none'}.`;
    case 'period.closed': {
      const costs = Object.entries(data.cost!).map(([meter, sum]) => amount(sum, meter));
      const month = `the month from ${time(data.from)} to ${time(data.to)}`;
      return `${data.name}: ${month} is closed. It cost ${costs.join(', ') || 'nothing'}.`;
    }
    case 'key.expiring':
      return `${tenant}: the key "${data.name}" expires at ${time(data.expiresAt)}.`;
    case 'keys.imported':
      return `${tenant}: an import added ${amount(data.imported, 'keys')}.`;
    default:
      return type.startsWith('key.')
        ? `${tenant}: the key "${data.name}" was ${type.slice('key.'.length)}.`
        : `${withLabels(tenant!, data)}: ${type}.`;
  }
}

/** An event as one line for a channel. Names and labels can make no mention, link or markup in it. */
export function slackMessage(payload: string): string {
  const { type, data } = JSON.parse(
    payload.replace(STRING_OR_NUMBER, (token, string?: string) => string ?? `"${token}"`),
  ) as { type: string; data: Data };
  const text = sentenceOf(type, data)
    .replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, ' ')
    .replace(/[&<>]/g, (character) => ENTITIES[character]!)
    .slice(0, MAX_LENGTH)
    .replace(/&\w*$|\p{Surrogate}$/u, '');
  return JSON.stringify({
    text,
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [{ type: 'section', text: { type: 'plain_text', text, emoji: false } }],
  });
}
