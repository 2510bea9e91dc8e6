import Sequencer from '@jest/test-sequencer';

/** Folders whose specs start browsers, old releases or other runtimes. */
const SLOW = /\/(tools\/(upgrade|test)|apps\/dashboard\/test|libs\/sdk-python\/test)\//;

const isSlow = ({ path }) => SLOW.test(path);

/** Starts the slow specs first, so that no worker is left with one while the others are idle. */
export default class SlowFirst extends Sequencer {
  sort(tests) {
    const sorted = super.sort(tests);
    return [...sorted.filter(isSlow), ...sorted.filter((test) => !isSlow(test))];
  }
}
