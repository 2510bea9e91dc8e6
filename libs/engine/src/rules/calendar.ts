import type { Period } from '@weir/contracts';
import { Temporal } from 'temporal-polyfill';

/** The end of a period that has none. */
export const NEVER_MS = 999_999_999_999_999;
const HOUR_MS = 3_600_000;
const SHORTEST_MONTH_MS = 48 * HOUR_MS;

/** A year also depends on when its tenant was made. */
type CalendarPeriod = Exclude<Period, 'year'>;

/** A tenant's time zone and billing day, as chosen at `sinceMs`. */
export interface CalendarSetting {
  timeZone: string;
  billingDay: number;
  sinceMs: number;
  /** A first month of under two days is joined to the next. */
  joinsShortMonth?: true;
  /** The billing month ends at `sinceMs`, which may be yet to come, and a whole one starts. */
  restarts?: true;
  /** By date, starts of days in this zone that were stored under other rules. They win over today's. */
  midnights?: Record<string, number>;
}

/** The start of a date in a time zone. */
export interface Midnight {
  timeZone: string;
  date: string;
  atMs: number;
}

/** The stored midnights of a zone, whichever of its settings has them. */
export function midnightsIn(settings: CalendarSetting[], zone: string): Record<string, number> {
  const ofZone = settings.filter(({ timeZone }) => timeZone === zone);
  return Object.fromEntries(ofZone.flatMap(({ midnights = {} }) => Object.entries(midnights)));
}

/** `[startMs, endMs)` */
export interface Span {
  startMs: number;
  endMs: number;
}

function zoned(atMs: number, timeZone: string): Temporal.ZonedDateTime {
  return Temporal.Instant.fromEpochMilliseconds(atMs).toZonedDateTimeISO(timeZone);
}

export function restartAt(atMs: number, timeZone: string): CalendarSetting {
  return { timeZone, billingDay: zoned(atMs, timeZone).day, sinceMs: atMs, restarts: true };
}

/** A change of offset always starts a new hour, so a half-hour shift makes one short hour. */
function hourAt(atMs: number, timeZone: string): Span {
  const time = zoned(atMs, timeZone);
  const startMs = atMs - (time.minute * 60_000 + time.second * 1000 + time.millisecond);
  const shiftWithin = (fromMs: number, toMs: number): number | undefined => {
    const from = zoned(fromMs, timeZone);
    if (from.offsetNanoseconds === zoned(toMs, timeZone).offsetNanoseconds) return undefined;
    return from.getTimeZoneTransition('next')?.epochMilliseconds;
  };
  return {
    startMs: shiftWithin(startMs, atMs) ?? startMs,
    endMs: shiftWithin(atMs, startMs + HOUR_MS) ?? startMs + HOUR_MS,
  };
}

/** The first day of the period that is `step` periods from the one around `date`. */
function firstDay(
  date: Temporal.PlainDate,
  period: 'day' | 'week' | 'month',
  billingDay: number,
  step: number,
): Temporal.PlainDate {
  if (period === 'day') return date.add({ days: step });
  if (period === 'week') return date.add({ days: step * 7 + 1 - date.dayOfWeek });
  const beforeBillingDay = date.day < Math.min(billingDay, date.daysInMonth);
  const month = date.with({ day: 1 }).add({ months: beforeBillingDay ? step - 1 : step });
  return month.with({ day: billingDay }, { overflow: 'constrain' });
}

function spanUnder(setting: CalendarSetting, period: CalendarPeriod, atMs: number): Span {
  const { timeZone, billingDay, midnights } = setting;
  if (period === 'lifetime') return { startMs: 0, endMs: NEVER_MS };
  if (period === 'hour') return hourAt(atMs, timeZone);
  const date = zoned(atMs, timeZone).toPlainDate();
  const boundary = (step: number): number => {
    const day = firstDay(date, period, billingDay, step);
    return midnights?.[day.toString()] ?? day.toZonedDateTime(timeZone).epochMilliseconds;
  };
  const [startMs, endMs] = [boundary(0), boundary(1)];
  if (atMs < startMs) return { startMs: boundary(-1), endMs: startMs };
  // Where clocks go back across midnight, yesterday's date returns after today has begun.
  return atMs < endMs ? { startMs, endMs } : { startMs: endMs, endMs: boundary(2) };
}

/** A setting, and when periods of one kind start to follow it. */
interface Tenure {
  setting: CalendarSetting;
  fromMs: number;
}

/** A tenure's first period starts with it, and so is usually short. */
function spanIn({ setting, fromMs }: Tenure, period: CalendarPeriod, atMs: number): Span {
  if (period === 'month' && setting.joinsShortMonth) {
    const firstEndMs = spanUnder(setting, period, fromMs).endMs;
    if (firstEndMs - fromMs < SHORTEST_MONTH_MS) {
      const { endMs } = spanUnder(setting, period, firstEndMs);
      if (atMs < endMs) return { startMs: fromMs, endMs };
    }
  }
  const { startMs, endMs } = spanUnder(setting, period, atMs);
  return { startMs: Math.max(startMs, fromMs), endMs };
}

/**
 * A tenant's periods. A new setting applies from the end of the period in which it was made, and a
 * restart to months and years at once.
 */
export class Calendar {
  /** When billing months restart, oldest first. */
  readonly restartsMs: number[];
  private readonly lastSpans = new Map<Period, Span>();
  /** By the start of the first. */
  private readonly years = new Map<number, Span[]>();
  private readonly settings: CalendarSetting[];

  /** `settings` is oldest first, and not empty. */
  constructor(settings: CalendarSetting[]) {
    this.settings = settings.map((one) => ({
      ...one,
      midnights: midnightsIn(settings, one.timeZone),
    }));
    this.restartsMs = settings.filter(({ restarts }) => restarts).map(({ sinceMs }) => sinceMs);
  }

  /** One that never changes. It keeps the stored midnights that `settings` have in its zone. */
  static fixed(
    timeZone: string,
    billingDay: number = 1,
    settings: CalendarSetting[] = [],
  ): Calendar {
    return new Calendar([
      { timeZone, billingDay, sinceMs: 0, midnights: midnightsIn(settings, timeZone) },
    ]);
  }

  periodAt(period: CalendarPeriod, atMs: number): Span {
    const last = this.lastSpans.get(period);
    if (last && last.startMs <= atMs && atMs < last.endMs) return last;
    const span = spanIn(this.tenureAt(period, atMs), period, atMs);
    if (period === 'month') span.endMs = Math.min(span.endMs, this.betweenRestarts(atMs).endMs);
    this.lastSpans.set(period, span);
    return span;
  }

  /** A budget's period keeps the end that it began with, even if a restart is to cut it short. */
  budgetPeriodAt(period: Period, atMs: number, tenantCreatedAtMs: number = 0): Span {
    if (period === 'year') return this.yearAt(atMs, tenantCreatedAtMs);
    const span = this.periodAt(period, atMs);
    const isCut = period === 'month' && this.restartsMs.includes(span.endMs);
    return isCut ? spanIn(this.tenureAt(period, atMs), period, atMs) : span;
  }

  /** From the last restart, or 0, to the next. */
  betweenRestarts(atMs: number): Span {
    return {
      startMs: this.restartsMs.findLast((restartMs) => restartMs <= atMs) ?? 0,
      endMs: this.restartsMs.find((restartMs) => restartMs > atMs) ?? NEVER_MS,
    };
  }

  /** When a change of plan restarts the month. A month may have calls at once, so it is never empty. */
  restartMsFor(changeMs: number): number {
    return Math.max(changeMs, this.periodAt('month', changeMs).startMs + 1);
  }

  /** Whether the month restarted with a change of plan. */
  restartedWith(changeMs: number): boolean {
    return [changeMs, this.restartMsFor(changeMs)].some((atMs) => this.restartsMs.includes(atMs));
  }

  /**
   * A call belongs to the month whose limits decided it, even if a restart was being made just
   * then. `restartMs` is the last that those limits knew of.
   */
  billedAtMs(atMs: number, restartMs: number): number {
    return Math.min(Math.max(atMs, restartMs), this.betweenRestarts(restartMs).endMs - 1);
  }

  /** Of the bounds between periods of one kind, the nearest to a time. */
  nearestBound(period: 'day' | 'week' | 'month', nearMs: number): Midnight {
    const { startMs, endMs } = this.periodAt(period, nearMs);
    const atMs = nearMs - startMs <= endMs - nearMs ? startMs : endMs;
    const { timeZone } = this.tenureAt(period, atMs - 1).setting;
    return {
      timeZone,
      date: zoned(atMs + 12 * HOUR_MS, timeZone)
        .toPlainDate()
        .toString(),
      atMs,
    };
  }

  /** When months start to follow the latest setting, if they still follow a different one. */
  pendingFromMs(nowMs: number): number | undefined {
    const { setting } = this.tenureAt('month', nowMs);
    const { setting: latest, fromMs } = this.tenureAt('month', Infinity, nowMs);
    const isSame = latest.timeZone === setting.timeZone && latest.billingDay === setting.billingDay;
    return isSame ? undefined : Math.min(fromMs, this.betweenRestarts(nowMs).endMs);
  }

  /** Twelve billing months, by the settings that had been made when the first of them began. */
  private yearAt(atMs: number, createdAtMs: number): Span {
    const firstMs =
      this.betweenRestarts(atMs).startMs ||
      spanUnder(this.settings[0]!, 'month', createdAtMs).startMs;
    const years = this.years.get(firstMs) ?? [];
    this.years.set(firstMs, years);
    while ((years.at(-1)?.endMs ?? -Infinity) <= atMs) {
      const startMs = years.at(-1)?.endMs ?? firstMs;
      const known = new Calendar(
        this.settings.filter(
          ({ sinceMs, restarts }, place) => place === 0 || sinceMs < startMs + (restarts ? 1 : 0),
        ),
      );
      let endMs = startMs;
      for (let month = 0; month < 12; month++) endMs = known.periodAt('month', endMs).endMs;
      years.push({ startMs, endMs });
    }
    const year = years.find(({ endMs }) => atMs < endMs)!;
    // The clock may be behind the one that made the tenant.
    return atMs < year.startMs ? { ...year, startMs: atMs } : year;
  }

  /** Restarts after `restartsByMs` are left out. */
  private tenureAt(period: CalendarPeriod, atMs: number, restartsByMs: number = atMs): Tenure {
    const { settings } = this;
    const restart =
      period === 'month'
        ? settings.findLast(({ restarts, sinceMs }) => restarts && sinceMs <= restartsByMs)
        : undefined;
    let tenure: Tenure = {
      setting: restart ?? settings[0]!,
      fromMs: restart?.sinceMs ?? -Infinity,
    };
    for (const setting of settings.slice(settings.indexOf(tenure.setting) + 1)) {
      if (setting.restarts && period === 'month') break;
      if (setting.restarts) continue;
      const fromMs =
        setting.sinceMs < tenure.fromMs
          ? tenure.fromMs
          : spanIn(tenure, period, setting.sinceMs).endMs;
      if (atMs < fromMs) break;
      tenure = { setting, fromMs };
    }
    return tenure;
  }
}
