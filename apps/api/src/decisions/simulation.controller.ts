import { Body, Controller, Res } from '@nestjs/common';
import { pricingFaults, routes, type SimulateRequest } from '@weir/contracts';
import { simulate } from '@weir/engine';
import type { FastifyReply } from 'fastify';
import type { Readable } from 'node:stream';
import { Serve } from '../access/route.decorator';
import { reportSlices, sendJson } from '../books/report-output';
import { requireWholeLimits } from '../catalog/changes/whole-chains';
import { invalidField, invalidFields } from '../platform/http/problem';
import { Clock } from '../platform/time/clock';

const MAX_ANSWER_MIB = 16;

@Controller()
export class SimulationController {
  constructor(private readonly clock: Clock) {}

  @Serve(routes.simulate)
  async simulate(
    @Body() request: SimulateRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Readable> {
    requireWholeLimits(request.limits);
    const faults = request.priceList ? pricingFaults(request.priceList) : [];
    if (faults.length > 0) {
      throw invalidFields(faults.map((fault) => ({ ...fault, path: `priceList.${fault.path}` })));
    }
    const startMs = request.startAt ? Date.parse(request.startAt) : this.clock.nowMs();
    const parts: string[] = [];
    const slices = reportSlices();
    let bytes = 0;
    for (const decision of simulate(request, startMs)) {
      const part = (parts.length > 0 ? ',' : '') + JSON.stringify(decision);
      bytes += Buffer.byteLength(part);
      if (bytes > MAX_ANSWER_MIB * 1024 * 1024) {
        throw invalidField(
          'calls',
          `The answer would exceed ${MAX_ANSWER_MIB} MiB. With these limits, ${parts.length} calls fit`,
        );
      }
      parts.push(part);
      if (slices.isSpent()) await slices.next();
    }
    return sendJson(reply, ['{"decisions":[', ...parts, ']}']);
  }
}
