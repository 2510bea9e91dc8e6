import Sequencer from '@jest/test-sequencer';

/** Whole folders of specs, and those that start browsers, old releases or other runtimes. */
const SLOW =
  /together\.ts$|\/(tools\/(upgrade|test)|apps\/dashboard\/test|libs\/sdk-python\/test)\//;
const LONGEST = /(billing|faults|stores|usage)\/together\.ts$/;

const isSlow = ({ path }) => SLOW.test(path);
const isLongest = ({ path }) => LONGEST.test(path);

/** Starts the slow specs first, so that no worker is left with one while the others are idle. */
export default class SlowFirst extends Sequencer {
  sort(tests) {
    const rankOf = (test) => isSlow(test) + isLongest(test);
    return super.sort(tests).sort((one, other) => rankOf(other) - rankOf(one));
  }
}
