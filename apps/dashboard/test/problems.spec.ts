import { invalidInput } from '../src/api/api.error';

test.each([
  ['limits.1.trialOf', '"b" is a dry run of "a"', '"b" is a dry run of "a"'],
  ['limits.0.intervalMs', 'Must be at least 1', 'Limit 1, interval: Must be at least 1'],
  [
    'limits.2.overrides',
    'Needs per, to say whose',
    'Limit 3, overrides: Needs “For each”, to say whose',
  ],
  ['limits.0.overflowTo', '"trialOf" needs the same when', '"trialOf" needs the same “Only when”'],
  ['nextPlan.planId', 'No such plan', 'Next plan, plan: No such plan'],
  ['rows.3.expiresAt', 'Row 4: expiresAt is no date', 'Row 4: expiresAt is no date'],
])('an error at %s is told in the words of the form', (path, message, sentence) => {
  expect(invalidInput([{ path, message }]).message).toBe(sentence);
});
