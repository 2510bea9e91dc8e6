import { config } from 'zod';

// Runs before any schema is built. The content security policy forbids zod's use of eval.
config({ jitless: true });
