import type { LivePortalLink, Tenant } from '@weir/sdk';
import { type Command, Option } from 'commander';
import { count, JSON_OPTION, PLAN_OPTION, remote } from './arguments';
import { connect, type Connection, idOf } from './connection';
import { EXIT, Failure } from './failure';
import { collect, type Columns, pageSizeFor, printJson, printTable } from './output';

interface Options extends Connection {
  plan?: string;
  status?: Tenant['status'];
  search?: string;
  max?: number;
  json?: boolean;
}

const COLUMNS: Columns<Tenant> = {
  id: (tenant) => tenant.id,
  name: (tenant) => tenant.name,
  'external id': (tenant) => tenant.externalId,
  plan: (tenant) => tenant.planName,
  status: (tenant) => tenant.status,
  'time zone': (tenant) => tenant.timeZone,
  file: (tenant) => tenant.managedBy,
};

const LINK_COLUMNS: Columns<LivePortalLink> = {
  id: (link) => link.id,
  state: (link) => (link.opened ? 'session' : 'unused link'),
  keys: (link) => (link.makesKeys ? 'makes keys' : 'reads only'),
  'asked for by': (link) => link.issuerId,
  expires: (link) => link.expiresAt,
};

function addPortalCommands(tenants: Command): void {
  remote(tenants, 'portal-links', "List a tenant's portal links and sessions that still work", [
    'tenants portal-links cus_81',
  ])
    .argument('<tenant>', 'its id or externalId')
    .option(...JSON_OPTION)
    .action(async (tenant: string, options: Options) => {
      const weir = connect(options);
      const id = (await idOf(weir, 'tenant', tenant))!;
      const links = await collect(weir.tenants.portalLinks(id), undefined);
      if (options.json) printJson(links);
      else printTable(links, LINK_COLUMNS, 'No link or session is open.');
    });

  remote(tenants, 'close-portal', "End all of a tenant's portal links and sessions", [
    'tenants close-portal cus_81',
    'tenants close-portal cus_81 --link por_…',
  ])
    .argument('<tenant>', 'its id or externalId')
    .option('--link <id>', 'end only this one')
    .action(async (tenant: string, options: Options & { link?: string }) => {
      const weir = connect(options);
      const id = (await idOf(weir, 'tenant', tenant))!;
      if (options.link === undefined) return weir.tenants.withdrawPortalLinks(id);
      const links = await collect(weir.tenants.portalLinks(id), undefined);
      if (!links.some((link) => link.id === options.link)) {
        const reason = `${tenant} has no link or session "${options.link}" that still works.`;
        throw new Failure(reason, EXIT.refused);
      }
      await weir.tenants.withdrawPortalLink(options.link);
    });
}

export function addTenantCommands(program: Command): void {
  const tenants = program
    .command('tenants')
    .description('List tenants, and end their portal sessions');
  remote(tenants, 'list', 'List tenants, newest first', ['tenants list --plan pro --json'])
    .option(...PLAN_OPTION)
    .addOption(new Option('--status <status>').choices(['active', 'suspended']))
    .option('--search <text>', 'part of a name, id or externalId')
    .option('--max <count>', 'stop after this many', count)
    .option(...JSON_OPTION)
    .action(async (options: Options) => {
      const weir = connect(options);
      const list = weir.tenants.list({
        planId: await idOf(weir, 'plan', options.plan),
        status: options.status,
        q: options.search,
        pageSize: pageSizeFor(options.max),
      });
      const items = await collect(list, options.max);
      if (options.json) printJson(items);
      else printTable(items, COLUMNS, 'No tenant matches.');
    });
  addPortalCommands(tenants);
}
