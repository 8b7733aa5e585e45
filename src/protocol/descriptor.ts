import * as z from 'zod/mini';
import type { ResponseFilter } from './filters.ts';
import type { Tool } from './tool.ts';

/** What a member's role must grant in the targeted project. Commands check the rules of single runs, such as assignees. */
export type Right = 'read' | 'write' | 'admin';

/** The parameters by which access control and routing find a request's target. A method may not give them other types. */
export interface TargetParams {
  /** A run's id, or a unique prefix of it. */
  id?: string;
  /** A project's id or label. */
  scope?: string;
  automation?: string;
  cwd?: string;
}

/** `Option` if the parameter names `Names` include all of `Required`. */
type IfDeclared<Names, Required, Option> = [Required] extends [Names] ? Option : never;

/** How a team server authorizes a request. */
export type TeamAccess<Names = keyof TargetParams> =
  /** Covers all of the member's projects, so only the filter restricts the result. */
  | { scope: 'all'; right: 'read' }
  | IfDeclared<Names, 'id', { scope: 'run'; right: Right }>
  | IfDeclared<Names, 'scope', { scope: 'project'; right: Right }>
  | IfDeclared<Names, 'id' | 'scope', { scope: 'run-or-project'; right: Right }>
  /** Like `project` if the request has `scope` or `automation`, else like `all`. */
  | IfDeclared<Names, 'scope', { scope: 'project-or-all'; right: 'read' }>;

/** Where a member's runner sends a request while it is connected to a team server. */
export type Routing<Names = keyof TargetParams> =
  /** Never forwarded. */
  | 'local'
  /** To the store that has run `id`. */
  | IfDeclared<Names, 'id', 'run'>
  /** Like `run`, and also updates the run's draft, which is stored locally. */
  | IfDeclared<Names, 'id', 'answer'>
  /** To the server of the project at `scope` or `cwd`, if it has one. */
  | IfDeclared<Names, 'scope', 'project'>
  /** Changes an automation's file, so it is refused for a project that runs on a team server. */
  | IfDeclared<Names, 'scope', 'local-project'>
  /** Combines local and remote data. The compiler requires a route in `runner/team-client/custom-routes.ts`. */
  | 'custom';

type LongPoll<Params> = true | ((params: Params) => boolean);

/** Everything about a method except its handler. */
export interface MethodDescriptor<Params, Result> {
  /** Markdown, published in docs/api.md. */
  description: string;
  params: z.ZodMiniType<Params>;
  /** A team server refuses a `local-only` method. `overrides` replace the parameters that a member sent. */
  team: 'local-only' | (TeamAccess & { overrides?: Partial<Params> });
  routing: Routing;
  /** Applied to every result that a team server sends to a member. There is deliberately no default. */
  filter: ResponseFilter<Result>;
  /**
   * Set for a method that may block indefinitely and is safe to resend after a reconnect. A function exempts the
   * requests that do not block from waiting for a team server to return.
   */
  longPoll?: LongPoll<Params>;
  /** Responds even while the store is busy, so that a client can tell a slow runner from a hung one. */
  skipsDueTasks?: true;
  /** Changes the state of the connection, which outlives the request. */
  updatesSession?: true;
  /** Builds the MCP tool that calls this method. */
  tool?: () => Tool<Params, Result>;
}

type ParamsShape = z.core.$ZodShape & { [Name in keyof TargetParams]?: z.core.$ZodType<TargetParams[Name]> };
type ParamsOf<Shape extends ParamsShape> = z.output<z.ZodMiniObject<Shape, z.core.$strip>>;

/** A descriptor as it is written: the options of `team` and `routing` depend on the declared parameters. */
interface MethodDefinition<Shape extends ParamsShape, Result> extends Omit<
  MethodDescriptor<ParamsOf<Shape>, Result>,
  'params' | 'team' | 'routing' | 'longPoll' | 'tool'
> {
  team: 'local-only' | (TeamAccess<keyof Shape> & { overrides?: Partial<ParamsOf<Shape>> });
  /** Declare `params` even if it is unused: TypeScript otherwise checks the tool before it has inferred `Shape`. */
  tool?: (params: Shape) => Tool<ParamsOf<Shape>, Result>;
}

/** Defines a method that returns `Result`. Curried, because TypeScript cannot infer only some type arguments. */
export function defineMethod<Result>() {
  return <
    Shape extends ParamsShape,
    Route extends Routing<keyof Shape>,
    Poll extends LongPoll<ParamsOf<Shape>> | undefined = undefined,
  >({
    params,
    tool,
    ...definition
  }: { params: Shape; routing: Route; longPoll?: Poll } & MethodDefinition<NoInfer<Shape>, Result>) => ({
    ...definition,
    // Unknown members are stripped, so that an older runner accepts `session/hello` from a newer client.
    params: z.object(params),
    tool: tool && (() => tool(params)),
  });
}
