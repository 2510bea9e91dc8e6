import type { Labels } from '@weir/contracts';
import type { FastifyRequest } from 'fastify';
import type { KeyedRequest } from '../catalog/changes/change-draft';
import { ProblemError } from '../platform/http/problem';
import { sha256 } from '../platform/ids';
import type { Transaction } from '../platform/postgres/database';
import type { Prisma } from '../platform/prisma/client';
import type { Settings } from '../platform/settings';
import { cookieOf, SETTING_ADMIN } from './authenticator.service';
import { callerIdOf, isFormerSetting } from './issuer';

/** Has a browser's latest session. */
export const PORTAL_COOKIE = 'weir_portal';

/** Has its session with one tenant, so that a link in another tab leaves that one alone. */
export const portalCookieOf = (tenantId: string): string => `${PORTAL_COOKIE}_${tenantId}`;

/** What a link fixes about the keys that its customer makes. */
export interface KeyTerms {
  planId: string | null;
  scopes: string[];
  labels: Labels;
  max: number;
}

/** A customer in the portal. It is no `Caller`, so no other route or service can mistake it for one. */
export interface Visitor {
  sessionId: string;
  tenant: { id: string; name: string; status: string; timeZone: string };
  keyTerms: KeyTerms | null;
  returnUrl: string | null;
  expiresAt: Date;
  keyedRequest?: KeyedRequest;
}

/** What a leaked token or a removed admin opened ends with them. */
export async function issuerStands(
  tx: Transaction,
  link: { id: string; issuerId: string },
  settings: Settings,
): Promise<boolean> {
  if (isFormerSetting(link.issuerId, link.id, settings)) return false;
  const id = callerIdOf(link.issuerId);
  if (id === SETTING_ADMIN.id) return true;
  const query = { where: { id, role: 'admin', tenantId: null } };
  return (await tx.accessToken.count(query)) > 0 || (await tx.operator.count(query)) > 0;
}

/** Undefined unless the link or session, its tenant and its issuer all still stand. */
export async function findVisitor(
  tx: Transaction,
  where: Prisma.PortalSessionWhereUniqueInput,
  now: Date,
  settings: Settings,
): Promise<Visitor | undefined> {
  const row = await tx.portalSession.findUnique({ where: { ...where, expiresAt: { gt: now } } });
  if (!row || !(await issuerStands(tx, row, settings))) return undefined;
  const tenant = await tx.tenant.findUnique({
    where: { id: row.tenantId, deletedAt: null },
    select: { id: true, name: true, status: true, timeZone: true },
  });
  if (!tenant) return undefined;
  const { id: sessionId, returnUrl, expiresAt } = row;
  return { sessionId, tenant, keyTerms: row.keyTerms as KeyTerms | null, returnUrl, expiresAt };
}

export function sessionEnded(): ProblemError {
  return new ProblemError(
    'unauthorized',
    'This session has ended. Open the page again from your account.',
  );
}

function tenantNamedBy({ query }: FastifyRequest): string | undefined {
  const { tenantId } = query as { tenantId?: unknown };
  return typeof tenantId === 'string' ? tenantId : undefined;
}

export function portalSecretOf(
  request: FastifyRequest,
  tenantId: string | undefined = tenantNamedBy(request),
): string | undefined {
  const own = tenantId === undefined ? undefined : cookieOf(request, portalCookieOf(tenantId));
  return own ?? cookieOf(request, PORTAL_COOKIE);
}

/** The browser's live session, which is with the tenant if one is named. */
export async function findSession(
  tx: Transaction,
  request: FastifyRequest,
  now: Date,
  settings: Settings,
  tenantId: string | undefined = tenantNamedBy(request),
): Promise<Visitor | undefined> {
  const secret = portalSecretOf(request, tenantId);
  if (!secret) return undefined;
  return findVisitor(tx, { sha256: sha256(secret), isOpened: true, tenantId }, now, settings);
}
