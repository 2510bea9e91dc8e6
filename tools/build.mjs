import { runProgram } from './run-program.mjs';

runProgram('nx', ['run-many', '--target=build', '--output-style=static']);
