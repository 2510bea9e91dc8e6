import { Body, Controller } from '@nestjs/common';
import { type Decision, pricingFaults, routes, type SimulateRequest } from '@weir/contracts';
import { simulate } from '@weir/engine';
import { Serve } from '../access/route.decorator';
import { requireWholeLimits } from '../catalog/changes/whole-chains';
import { invalidFields } from '../platform/http/problem';
import { TimeSlices } from '../platform/jobs/time-slices';
import { Clock } from '../platform/time/clock';

const SLICE_MS = 5;

@Controller()
export class SimulationController {
  constructor(private readonly clock: Clock) {}

  @Serve(routes.simulate)
  async simulate(@Body() request: SimulateRequest): Promise<{ decisions: Decision[] }> {
    requireWholeLimits(request.limits);
    const faults = request.priceList ? pricingFaults(request.priceList) : [];
    if (faults.length > 0) {
      throw invalidFields(faults.map((fault) => ({ ...fault, path: `priceList.${fault.path}` })));
    }
    const startMs = request.startAt ? Date.parse(request.startAt) : this.clock.nowMs();
    const decisions: Decision[] = [];
    const slices = new TimeSlices(SLICE_MS);
    for (const decision of simulate(request, startMs)) {
      decisions.push(decision);
      if (slices.isSpent()) await slices.next();
    }
    return { decisions };
  }
}
