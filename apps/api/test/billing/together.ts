import { runTogether } from '@weir/testing/together';

runTogether(__dirname);
