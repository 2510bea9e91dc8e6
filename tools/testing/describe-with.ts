import { findProgram } from './programs.mjs';

/** `describe`, skipped where a program is missing. `npm test` names what it skipped. */
export function describeWith(...programs: string[]) {
  return programs.every(findProgram) ? describe : describe.skip;
}
