import 'reflect-metadata';
import fs from 'node:fs';
import { openApiJson } from '../apps/api/src/openapi/document';

fs.writeFileSync('openapi.json', openApiJson());
