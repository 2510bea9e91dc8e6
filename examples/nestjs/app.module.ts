import { Module } from '@nestjs/common';
import { WeirModule } from '@weir/sdk/nestjs';
import { SearchController } from './search.controller';

@Module({
  // Reads WEIR_URL and WEIR_TOKEN. Every route now needs a key, and costs 1 permit.
  imports: [WeirModule.forRoot()],
  controllers: [SearchController],
})
export class AppModule {}
