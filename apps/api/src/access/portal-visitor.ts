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

export const PORTAL_COOKIE = 'weir_portal';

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

export async function authenticateVisitor(
  tx: Transaction,
  request: FastifyRequest,
  now: Date,
  settings: Settings,
): Promise<Visitor> {
  const secret = cookieOf(request, PORTAL_COOKIE);
  const visitor =
    secret && (await findVisitor(tx, { sha256: sha256(secret), isOpened: true }, now, settings));
  if (!visitor) throw sessionEnded();
  return visitor;
}
