#!/usr/bin/env node
import { createApp } from '../app';
import { readSettings } from '../platform/settings';

const settings = readSettings(process.env, import.meta.dirname);
const app = await createApp(settings);
await app.listen(settings.env.PORT, settings.env.HOST);
console.log(`Weir is listening on ${await app.getUrl()}`);
process.once('SIGTERM', () => void app.close());
