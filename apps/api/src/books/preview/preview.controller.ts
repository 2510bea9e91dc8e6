import { Body, Controller, Param } from '@nestjs/common';
import { type BodyOf, type Preview, routes } from '@weir/contracts';
import type { Caller } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import { PreviewService } from './preview.service';

@Controller()
export class PreviewController {
  constructor(private readonly previews: PreviewService) {}

  @Serve(routes.previewPlan)
  preview(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() { limits }: BodyOf<typeof routes.previewPlan>,
  ): Promise<Preview> {
    return this.previews.preview(caller, id, limits);
  }
}
