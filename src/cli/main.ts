import { CliContext } from './context.ts';
import { reportFailure } from './errors.ts';
import { createProgram } from './program.ts';

async function main(): Promise<void> {
  // EPIPE is not a failure: a reader such as `head` may close the pipe early.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code === 'EPIPE') process.exit();
      if (stream === process.stdout)
        process.stderr.write(`error: Cannot write the output: ${error.message}\n`);
      process.exit(1);
    });
  }
  const cli = new CliContext(import.meta.dirname);
  // Usage errors occur before options are parsed, and must also be printed as JSON.
  cli.json = process.argv.includes('--json');
  try {
    await createProgram(cli).parseAsync();
  } catch (error) {
    // `process.exit` would truncate output that is still buffered for a pipe.
    process.exitCode = reportFailure(cli.json, error);
  } finally {
    cli.close();
  }
}

void main();
