import fc from 'fast-check';
import {
  amountFault,
  describeAmount,
  parseAmount,
  toAmountInput,
} from '../src/format/amount.format';

describe('money', () => {
  test.each([
    [50_000_000, 'microUsd', '$50'],
    [12_340_000, 'microUsd', '$12.34'],
    [12_500_000, 'microEUR', '€12.50'],
    [50, 'microUsd', '$0.00005'],
    ['123456789012345678901', 'microUsd', '$123,456,789,012,345.678901'],
    [1200, 'microbes', '1,200 microbes'],
    [1200, 'permits', '1,200'],
  ])('%s %s reads %s', (amount, meter, text) => {
    expect(describeAmount(amount as number, meter)).toBe(text);
  });

  test.each([
    ['$50', 50_000_000],
    ['50.00', 50_000_000],
    ['1,050.07 usd', 1_050_070_000],
    ['-$5', -5_000_000],
    ['€50', NaN],
    ['12,50', NaN],
    ['$', NaN],
    ['$10.000', NaN],
    ['$0.125', 125_000],
    ['1,010.125', 1_010_125_000],
  ])('"%s" is %d microUsd', (text, amount) => {
    expect(parseAmount(text, 'microUsd')).toBe(amount);
  });

  test.each([
    ['10.000', 'permits', '10000 or 10'],
    ['€1.234', 'microEur', '1234 or 1.2340'],
  ])('"%s" is refused with both of its readings', (text, meter, readings) => {
    expect(parseAmount(text, meter)).toBeNaN();
    expect(amountFault(text, meter)).toContain(readings);
    expect(parseAmount(toAmountInput(1_234_000, meter), meter)).toBe(1_234_000);
  });

  test('every amount reads back as it was shown', () => {
    const amounts = fc.integer({ min: -999_999_999_999_999, max: 999_999_999_999_999 });
    const meters = fc.constantFrom('microUsd', 'microJpy', 'microCad', 'microChf', 'microXof', 'x');
    fc.assert(
      fc.property(amounts, meters, (amount, meter) => {
        expect(parseAmount(toAmountInput(amount, meter), meter)).toBe(amount);
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});
