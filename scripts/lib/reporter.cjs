const { writeFileSync } = require('node:fs');
const { reporters } = require('mocha');

/** Extends mocha's `spec` reporter to write the counts to the file in the `output` option. */
module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once('end', () =>
      writeFileSync(options.reporterOption.output, JSON.stringify({ stats: runner.stats })),
    );
  }
};
