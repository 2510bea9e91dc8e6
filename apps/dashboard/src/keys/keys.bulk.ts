import type { Key } from '@weir/contracts';
import { call } from '../api/api.client';
import type { Bulk } from '../ui';

export const KEY_BULK: Bulk<Key> = {
  noun: 'key',
  nameOf: ({ name, tenantName }) => `${name} of ${tenantName}`,
  actions: [
    {
      verb: 'Enable',
      consequence: 'Calls with them are accepted again at once.',
      applies: ({ status }) => status === 'disabled',
      run: ({ id }) => call('updateKey', { id, body: { status: 'active' } }),
    },
    {
      verb: 'Disable',
      consequence: 'Calls with them are refused until you enable them.',
      destructive: true,
      applies: ({ status }) => status === 'active',
      run: ({ id }) => call('updateKey', { id, body: { status: 'disabled' } }),
    },
    {
      verb: 'Revoke',
      consequence: 'Calls with them are refused from now on. This cannot be undone.',
      destructive: true,
      applies: ({ status }) => status !== 'revoked',
      run: ({ id }) => call('revokeKey', { id }),
    },
    {
      verb: 'Delete',
      consequence: 'Weir refuses them as unknown from now on. Their usage stays in reports.',
      destructive: true,
      run: ({ id }) => call('deleteKey', { id }),
    },
  ],
};
