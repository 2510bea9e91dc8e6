import ipaddr from 'ipaddr.js';
import { lookup } from 'node:dns';
import type { LookupFunction } from 'node:net';

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

export class PrivateAddressError extends Error {
  constructor() {
    super('The address is private or loopback, and WEIR_WEBHOOKS_ALLOW_PRIVATE is not set');
  }
}

/** False for every special range, also where IPv6 wraps or translates an IPv4 address. */
export function isPublicAddress(text: string): boolean {
  const address = ipaddr.process(text);
  return address.range() === 'unicast' && (address.kind() === 'ipv4' || address.match(GLOBAL_IPV6));
}

/** Node connects to an address in a URL without any lookup, so it is checked here. */
export function refusePrivateLiteral({ hostname }: URL): void {
  const host = hostname.replace(/^\[|\]$/g, '');
  if (ipaddr.isValid(host) && !isPublicAddress(host)) throw new PrivateAddressError();
}

/** Checks the very addresses that the socket will use, so DNS cannot change after the check. */
export const publicLookup: LookupFunction = (hostname, options, done) => {
  lookup(hostname, { ...options, all: true }, (error, addresses) => {
    if (error) return done(error, []);
    if (!addresses.every(({ address }) => isPublicAddress(address))) {
      return done(new PrivateAddressError(), []);
    }
    if (options.all) done(null, addresses);
    else done(null, addresses[0]!.address, addresses[0]!.family);
  });
};
