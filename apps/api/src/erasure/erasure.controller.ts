import { Body, Controller, Param } from '@nestjs/common';
import { type BodyOf, type Erased, type Routes, routes } from '@weir/contracts';
import type { Caller } from '../access/caller';
import { CurrentCaller, Serve } from '../access/route.decorator';
import { Erasures } from './erasures.service';

@Controller()
export class ErasureController {
  constructor(private readonly erasures: Erasures) {}

  @Serve(routes.eraseEndUser)
  erase(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: BodyOf<Routes['eraseEndUser']>,
  ): Promise<Erased> {
    return this.erasures.erase(caller, id, body.labels);
  }
}
