// The size and speed of label usage alone: npm run bench:labels -- [meters, up to 3] [users]
import { measureLabelUsage } from './label-usage';

const [meters = 3, users = 100_000] = process.argv.slice(2).map(Number);
await measureLabelUsage({ meters, users });
