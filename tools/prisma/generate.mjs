import { runProgram } from '../run-program.mjs';

// Generating never runs the native schema engine. Naming any file stops Prisma downloading it.
runProgram('prisma', ['generate', '--no-hints'], { PRISMA_SCHEMA_ENGINE_BINARY: process.execPath });
