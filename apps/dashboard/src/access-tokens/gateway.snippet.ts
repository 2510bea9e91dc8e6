/** The example configurations, by the gateway's name. */
export type Gateways = Record<string, string>;

interface GatewayValues {
  token: string;
  /** As host:port. */
  weir: string;
  backend: string;
}

/** Replaces the examples' placeholders, also where Envoy spells host and port apart. */
export function fillGateway(example: string, { token, weir, backend }: GatewayValues): string {
  const addresses = /127\.0\.0\.1(:|, port_value: )(8080|3000)/g;
  return example
    .replace(addresses, (_, separator: string, port: string) =>
      (port === '8080' ? weir : backend).trim().replace(/:(?=\d+$)/, separator),
    )
    .replaceAll('wt_YOUR_ACCESS_TOKEN', token);
}
