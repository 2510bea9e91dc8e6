import { Controller, Header, StreamableFile } from '@nestjs/common';
import { createReadStream } from 'node:fs';
import { Serve } from '../access/route.decorator';
import { Settings } from '../platform/settings';
import { DOCS_PAGE, DOCS_POLICY, DOCS_SCRIPT } from './docs-page';
import { openApiJson } from './document';

const SCRIPT_TYPE = 'text/javascript; charset=utf-8';

function Public(path: string, summary: string): MethodDecorator {
  return Serve({ method: 'GET', path, summary, access: 'public' });
}

@Controller()
export class OpenApiController {
  private json: string | undefined;

  constructor(private readonly settings: Settings) {}

  @Public('/openapi.json', 'The OpenAPI document')
  @Header('content-type', 'application/json; charset=utf-8')
  document(): string {
    return (this.json ??= openApiJson());
  }

  @Public('/docs', 'The API reference')
  @Header('content-type', 'text/html; charset=utf-8')
  @Header('content-security-policy', DOCS_POLICY)
  page(): string {
    return DOCS_PAGE;
  }

  @Public('/docs/start.js', "The reference's settings")
  @Header('content-type', SCRIPT_TYPE)
  start(): string {
    return DOCS_SCRIPT;
  }

  @Public('/docs/swagger-ui-bundle.js', "The reference's script")
  script(): StreamableFile {
    return this.asset('swagger-ui-bundle.js', SCRIPT_TYPE);
  }

  @Public('/docs/swagger-ui.css', "The reference's styles")
  styles(): StreamableFile {
    return this.asset('swagger-ui.css', 'text/css; charset=utf-8');
  }

  private asset(name: string, type: string): StreamableFile {
    return new StreamableFile(createReadStream(this.settings.asset(`swagger-ui/${name}`)), {
      type,
    });
  }
}
