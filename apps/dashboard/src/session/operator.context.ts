import type { Operator } from '@weir/contracts';
import { createContext, use } from 'react';

export const OperatorContext = createContext<Operator | null>(null);

/** What to offer the signed-in operator. The API decides what is allowed. */
interface SignedIn {
  operator: Operator;
  seesAllTenants: boolean;
  isAdmin: boolean;
  isPlatformAdmin: boolean;
}

export function useOperator(): SignedIn {
  const operator = use(OperatorContext)!;
  const seesAllTenants = operator.tenantId === null;
  const isAdmin = operator.role === 'admin';
  return { operator, seesAllTenants, isAdmin, isPlatformAdmin: isAdmin && seesAllTenants };
}
