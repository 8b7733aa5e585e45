import * as z from 'zod';

type Direction = 'input' | 'output';

function convertType(schema: z.core.$ZodType, direction: Direction): z.ZodType {
  const convert = (child: z.core.$ZodType): z.ZodType => convertSchema(child, direction);
  const { def } = (schema as z.core.$ZodTypes)._zod;
  switch (def.type) {
    case 'string':
      return z.string();
    case 'number':
      return ('format' in def ? z.int() : z.number()).check(
        ...((def.checks ?? []) as z.core.$ZodCheck<number>[]),
      );
    case 'boolean':
      return z.boolean();
    case 'unknown':
      return z.unknown();
    case 'enum':
      return z.enum(def.entries);
    case 'optional':
      return convert(def.innerType).optional();
    case 'nullable':
      return convert(def.innerType).nullable();
    case 'array':
      return z.array(convert(def.element));
    case 'union':
      return z.union(def.options.map(convert));
    case 'record':
      // Avoids `z.record`, whose `propertyNames` some model APIs reject.
      return z.object({}).catchall(convert(def.valueType));
    case 'object': {
      const object = toToolSchema(def.shape, direction);
      return def.catchall ? object.catchall(convert(def.catchall)) : object;
    }
    default:
      throw new Error(`An MCP tool cannot publish a schema of type "${def.type}".`);
  }
}

function convertSchema(schema: z.core.$ZodType, direction: Direction): z.ZodType {
  const converted = convertType(schema, direction);
  const description = z.globalRegistry.get(schema)?.description;
  return description === undefined ? converted : converted.describe(description);
}

/**
 * Converts the registry's `zod/mini` schemas to those that the MCP SDK publishes. Input objects reject unknown members,
 * so that a model learns of a misspelled name. Checks on strings are left to the runner.
 */
export function toToolSchema(shape: z.core.$ZodShape, direction: Direction): z.ZodObject {
  const members = Object.fromEntries(
    Object.entries(shape).map(([name, schema]) => [name, convertSchema(schema, direction)]),
  );
  return direction === 'input' ? z.strictObject(members) : z.object(members);
}
