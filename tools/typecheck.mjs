import { runProgram } from './run-program.mjs';

runProgram('nx', ['run-many', '--target=typecheck', '--output-style=static', '--parallel=2']);
