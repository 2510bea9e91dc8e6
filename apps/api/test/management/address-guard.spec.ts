import { isPublicAddress } from '../../src/manage/webhooks/address-guard';
import { startWeir } from '../harness';
import { startReceiver } from './webhook-receiver';

it.each([
  ...['0.0.0.0', '10.1.2.3', '100.64.0.1', '127.0.0.1', '169.254.1.1', '172.31.0.1', '192.168.0.1'],
  ...['198.18.0.1', '224.0.0.1', '255.255.255.255', '::', '::1', 'fe80::1', 'fd00::1', 'fec0::1'],
  ...['::ffff:10.0.0.1', '::a00:1', '64:ff9b::a00:1', '2002:a00:1::', '2001::1', 'ff02::1'],
])('takes %s for private', (address) => {
  expect(isPublicAddress(address)).toBe(false);
});

it.each(['11.0.0.1', '172.32.0.1', '::ffff:11.0.0.1', '2a00::1'])(
  'takes %s for public',
  (address) => {
    expect(isPublicAddress(address)).toBe(true);
  },
);

it('by default connects to no loopback server, however its address is written', async () => {
  const [weir, receiver] = await Promise.all([startWeir(), startReceiver()]);
  try {
    for (const host of ['127.0.0.1', 'localhost', '2130706433', '[::ffff:127.0.0.1]']) {
      const url = `http://${host}:${receiver.port}/`;
      const { id } = await weir.api.create('/v1/webhooks', { url, events: ['key.created'] });
      expect((await weir.api.post(`/v1/webhooks/${id}/test`)).body).toMatchObject({
        status: 'failed',
        error: expect.stringContaining('WEIR_WEBHOOKS_ALLOW_PRIVATE'),
      });
      await weir.api.delete(`/v1/webhooks/${id}`).expect(204);
    }
    expect(receiver.connections).toBe(0);
  } finally {
    await Promise.all([weir.stop(), receiver.stop()]);
  }
});
