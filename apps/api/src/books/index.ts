import { coalesced } from '../platform/jobs/waiting';
import type { BooksOf } from '../sync/book';
import { AlertScanner } from './alerts/alert-scanner';
import { restamp } from './budgets/stamps';
import { CallLogBook } from './call-log/call-log.book';
import { LabelNamesBook } from './labels/label-names.book';
import { LabelUsageBook } from './labels/label-usage.book';
import { RefusalLogBook } from './refusals/refusal-log.book';
import { MonthsBook } from './statements/months.book';
import { UnpricedBook } from './unpriced/unpriced-calls';
import { UsageBook } from './usage/usage.book';

/** A new report adds its book here, and its routes and jobs to books.module.ts. */
export const booksOf: BooksOf = ({ env }, pool, nowMs, restAfter) => {
  const stamps = coalesced(() => restamp(pool, nowMs, { restAfter }));
  const scanner = new AlertScanner(pool, nowMs);
  return {
    open: () => [
      new UsageBook(),
      new MonthsBook(),
      new LabelUsageBook(env.WEIR_UNREPORTED_LABELS),
      new LabelNamesBook(),
      new RefusalLogBook(),
      new CallLogBook(),
      ...scanner.openBooks(),
      new UnpricedBook(env.WEIR_UNREPORTED_LABELS),
    ],
    jobs: {
      stamps,
      recentAlerts: coalesced(() => scanner.scanRecent()),
      alerts: coalesced(() => scanner.sweep(restAfter)),
    },
  };
};
