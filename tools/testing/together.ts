import fs from 'node:fs';
import path from 'node:path';

/** Runs a folder's specs in one sandbox, which then loads and compiles the API once for them all. */
export function runTogether(folder: string) {
  for (const name of fs.readdirSync(folder).filter((file) => file.endsWith('.spec.ts'))) {
    describe(name, () => {
      jest.requireActual(path.join(folder, name));
      afterAll(() => jest.restoreAllMocks());
    });
  }
}
