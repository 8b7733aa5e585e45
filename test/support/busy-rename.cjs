// Preloaded into a runner: the first three renames fail with EBUSY, as when another process has the file open.
const fs = require('node:fs');

const { renameSync } = fs;
let remainingFailures = 3;

fs.renameSync = (from, to) => {
  if (remainingFailures-- <= 0) return renameSync(from, to);
  console.error('refused a rename');
  throw Object.assign(new Error('EBUSY: resource busy or locked, rename'), { code: 'EBUSY' });
};
