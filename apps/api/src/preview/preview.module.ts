import { Module } from '@nestjs/common';
import { UsageModule } from '../usage/usage.module';
import { PreviewController } from './preview.controller';
import { PreviewService } from './preview.service';

@Module({
  imports: [UsageModule],
  controllers: [PreviewController],
  providers: [PreviewService],
})
export class PreviewModule {}
