import { Body, Controller } from '@nestjs/common';
import { type Decision, routes, type SimulateRequest } from '@weir/contracts';
import { simulate } from '@weir/engine';
import { setImmediate } from 'node:timers/promises';
import { Serve } from '../access/route.decorator';
import { Clock } from '../platform/clock';

const YIELD_EVERY_MS = 5;

@Controller()
export class SimulationController {
  constructor(private readonly clock: Clock) {}

  @Serve(routes.simulate)
  async simulate(@Body() request: SimulateRequest): Promise<{ decisions: Decision[] }> {
    const startMs = request.startAt ? Date.parse(request.startAt) : this.clock.nowMs();
    const decisions: Decision[] = [];
    let yieldedAt = performance.now();
    for (const decision of simulate(request, startMs)) {
      decisions.push(decision);
      if (performance.now() - yieldedAt < YIELD_EVERY_MS) continue;
      await setImmediate();
      yieldedAt = performance.now();
    }
    return { decisions };
  }
}
