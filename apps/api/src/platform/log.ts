import { Injectable } from '@nestjs/common';
import { type Logger, pino, stdTimeFunctions } from 'pino';
import { reasonOf } from './reason';
import { Settings } from './settings';

type Fields = Record<string, unknown>;

/** JSON lines on standard output. */
@Injectable()
export class Log {
  private readonly logger: Logger;
  private readonly failing = new Set<string>();

  constructor(settings: Settings) {
    this.logger = pino({
      level: settings.env.WEIR_LOG_LEVEL,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    });
  }

  info(message: string, fields: Fields = {}): void {
    this.logger.info(fields, message);
  }

  warn(message: string, fields: Fields = {}): void {
    this.logger.warn(fields, message);
  }

  error(message: string, fields: Fields = {}): void {
    this.logger.error(fields, message);
  }

  /** Logs once for a whole run of failures, which `working` ends. */
  failed(activity: string, error: unknown): void {
    if (this.failing.has(activity)) return;
    this.failing.add(activity);
    this.warn(`${activity} is failing`, { reason: reasonOf(error) });
  }

  working(activity: string): void {
    if (this.failing.delete(activity)) this.info(`${activity} works again`);
  }
}
