import path from 'node:path';
import { Connection, type ConnectionOptions } from '../client/connection.ts';
import { AppError, isAppError } from '../core/errors.ts';
import type { Method, Params, Reply } from '../protocol/methods.ts';
import { AUTOMATIONS_DIRECTORY, findHome, findProjectRoot } from '../workspace/paths.ts';
import { attachAdvice } from './errors.ts';
import { toJson } from './output/text.ts';

/** The state of one CLI invocation: project root, runner connection and output mode. */
export class CliContext {
  readonly dist: string;
  readonly home = findHome();
  json = false;
  #connection: Connection | undefined;

  constructor(dist: string) {
    this.dist = dist;
  }

  /** The root of the current repository or non-git directory. */
  get root(): string {
    return findProjectRoot(process.cwd());
  }

  /** Returns the shared connection. Only the first call's `options` apply. */
  connect(options: Partial<Pick<ConnectionOptions, 'start' | 'getDirectories'>> = {}): Connection {
    const { dist, home } = this;
    this.#connection ??= new Connection({
      dist,
      home,
      via: 'cli',
      getDirectories: () => [this.root],
      ...options,
    });
    return this.#connection;
  }

  async call<M extends Method>(method: M, params: Params<M>): Promise<Reply<M>> {
    const id = 'id' in params ? params.id : undefined;
    if (id === '') throw new AppError('invalid', 'The run id is empty.');
    try {
      return await this.connect().call(method, params);
    } catch (error) {
      // Usually an automation name was passed instead of a run id.
      const isRunNotFound =
        isAppError(error) && error.code === 'not-found' && error.message.includes(`Run "${String(id)}"`);
      throw isRunNotFound
        ? attachAdvice(error, 'Expected a run id. List them with: yourturn inbox, or yourturn runs')
        : error;
    }
  }

  /** Returns the automation name for `argument`, which shell completion may have expanded to a file path. */
  resolveAutomationName(argument: string): string {
    const directories = [process.cwd(), path.join(this.root, AUTOMATIONS_DIRECTORY)];
    const isFile = /\.md$/i.test(argument) && directories.includes(path.resolve(argument, '..'));
    return isFile ? path.basename(argument).slice(0, -'.md'.length) : argument;
  }

  /** Returns the RPC parameters that identify the automation, or only its scope if `argument` is undefined. */
  resolveAutomationParams<Name extends string | undefined>(
    argument: Name,
    { personal }: { personal?: boolean },
  ) {
    const automation = (argument && this.resolveAutomationName(argument)) as Name;
    return personal ? { automation, scope: 'personal' } : { automation, cwd: this.root };
  }

  /** Prints `value` as JSON with `--json`, and otherwise the result of `formatLines`. */
  async print(value: unknown, formatLines: () => string[] | Promise<string[]>): Promise<void> {
    const lines = this.json ? [toJson(value)] : await formatLines();
    process.stdout.write(`${lines.join('\n')}\n`);
  }

  close(): void {
    this.#connection?.close();
  }
}
