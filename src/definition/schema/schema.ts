import type { StepKind } from '../step-kinds.ts';
import type { Node } from '../syntax/tree.ts';
import type { ParseContext } from './parse-context.ts';

/** Describes a schema as data, for completion, hover and the reference page. */
export type SchemaDescriptor =
  | { type: 'scalar'; name: string; values?: readonly string[] }
  | { type: 'list'; item: SchemaDescriptor }
  /** A map with user-defined keys. */
  | { type: 'map'; value: SchemaDescriptor }
  | { type: 'object'; keys: KeyDefinitions }
  /** An object whose variant is selected by which of these keys it has. */
  | { type: 'variants'; variants: Record<string, SchemaDescriptor> }
  | { type: 'either'; alternatives: SchemaDescriptor[] };

export interface Schema<T> {
  descriptor: SchemaDescriptor;
  /** Parses `node`, reports errors to `context`, and returns the part that is valid. */
  read: (node: Node, context: ParseContext) => T | undefined;
}

export interface KeyDefinition<T = unknown> {
  description: string;
  schema: Schema<T>;
  /** The step kinds that the key applies to; all kinds if absent. */
  kinds?: readonly StepKind[];
}

export type KeyDefinitions = Record<string, KeyDefinition>;

export const defineKey = <T>(
  schema: Schema<T>,
  description: string,
  kinds?: readonly StepKind[],
): KeyDefinition<T> => ({
  schema,
  description,
  kinds,
});

/** Returns a schema with the same descriptor whose value is validated or converted by `transform`. */
export function refineSchema<A, B>(
  schema: Schema<A>,
  transform: (value: A, node: Node, context: ParseContext) => B | undefined,
): Schema<B> {
  return {
    descriptor: schema.descriptor,
    read(node, context) {
      const value = schema.read(node, context);
      return value === undefined ? undefined : transform(value, node, context);
    },
  };
}

/** Parses a text node with `scalarSchema` and any other node with `collectionSchema`. */
export function createUnionSchema<A, B>(scalarSchema: Schema<A>, collectionSchema: Schema<B>): Schema<A | B> {
  return {
    descriptor: { type: 'either', alternatives: [scalarSchema.descriptor, collectionSchema.descriptor] },
    read: (node, context) => (node.type === 'text' ? scalarSchema : collectionSchema).read(node, context),
  };
}

/** Wraps `schema` to return the source node along with the value. */
export const withSourceNode = <T>(schema: Schema<T>): Schema<{ value: T; node: Node }> =>
  refineSchema(schema, (value, node) => ({ value, node }));
