// Preloaded into a runner: shifts `Date` by the milliseconds in the file $CLOCK_SHIFT_FILE.
const { readFileSync } = require('node:fs');

const RealDate = Date;
const getShiftedTime = () => RealDate.now() + Number(readFileSync(process.env.CLOCK_SHIFT_FILE, 'utf8'));

globalThis.Date = new Proxy(RealDate, {
  construct: (target, args) => new target(...(args.length > 0 ? args : [getShiftedTime()])),
  get: (target, key) => (key === 'now' ? getShiftedTime : target[key]),
});
