import type { ASTNode } from '@marcbachmann/cel-js';

/** An identifier in a member path, with its offsets in the expression. */
export interface PathSegment {
  name: string;
  start: number;
  end: number;
  /** True for `["name"]`, in which case the offsets include the quotes. */
  quoted: boolean;
}

/** A variable and the members accessed on it by name, such as `steps["a"].fields.b`. */
export type MemberPath = [PathSegment, ...PathSegment[]];

const BINDING_MACROS = new Set(['all', 'exists', 'exists_one', 'map', 'filter', 'bind']);
const CEL_BUILTIN_NAMES = new Set(
  'bool bytes cel double google int list map null_type optional string type uint'.split(' '),
);

export function getChildNodes(node: ASTNode): ASTNode[] {
  if (node.op === 'value') return [];
  return [node.args].flat(2).filter((argument) => typeof argument === 'object');
}

export function toMemberPath(node: ASTNode): MemberPath | undefined {
  if (node.op === 'id') return [{ name: node.args, start: node.start, end: node.end, quoted: false }];
  if (node.op === '.' || node.op === '.?') {
    const [parent, name] = [toMemberPath(node.args[0]), node.args[1]];
    return parent && [...parent, { name, start: node.end - name.length, end: node.end, quoted: false }];
  }
  if (node.op !== '[]' && node.op !== '[?]') return undefined;
  const [parent, key] = [toMemberPath(node.args[0]), node.args[1]];
  if (key.op !== 'value' || typeof key.args !== 'string') return undefined;
  return parent && [...parent, { name: key.args, start: key.start, end: key.end, quoted: true }];
}

/** Returns every member path in `node` that starts at a free variable. */
export function collectMemberPaths(node: ASTNode, boundVariables: string[] = []): MemberPath[] {
  const path = toMemberPath(node);
  if (path) return boundVariables.includes(path[0].name) || CEL_BUILTIN_NAMES.has(path[0].name) ? [] : [path];
  if (node.op === 'rcall' && BINDING_MACROS.has(node.args[0])) {
    const [, receiver, [variable, ...rest]] = node.args;
    if (variable?.op === 'id') {
      return [
        ...collectMemberPaths(receiver, boundVariables),
        ...rest.flatMap((argument) => collectMemberPaths(argument, [...boundVariables, variable.args])),
      ];
    }
  }
  return getChildNodes(node).flatMap((child) => collectMemberPaths(child, boundVariables));
}
