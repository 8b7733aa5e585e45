// Simulates a system that has reached its file watcher limit.
require('node:fs').watch = () => {
  throw Object.assign(new Error('ENOSPC: System limit for number of file watchers reached'), {
    code: 'ENOSPC',
  });
};
