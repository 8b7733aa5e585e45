import { validateFields } from '../../definition/fields.ts';
import { formatByteLimit } from '../../definition/limits.ts';
import type { Definition, Field, FieldValues } from '../../definition/types.ts';
import { AppError } from '../errors.ts';
import type { Actor, Run } from '../run.ts';
import { toIsoString } from './expression-context.ts';

export function checkSize(label: string, text: string, maxBytes: number): void {
  if (Buffer.byteLength(text) > maxBytes)
    throw new AppError('too-large', `${label} is larger than the limit of ${formatByteLimit(maxBytes)}.`);
}

export function checkFields(fields: Field[], input: FieldValues): FieldValues {
  const { values, errors } = validateFields(fields, input);
  const reasons = Object.entries(errors).map(([name, reason]) => `${name}: ${reason}`);
  if (reasons.length > 0) throw new AppError('invalid', reasons.join('\n'), { fields: errors });
  return values;
}

/** Returns the declared fields with the defaults that were resolved when `run` started. */
export const getRunFields = (run: Run, definition: Definition | undefined): Field[] =>
  (definition?.fields ?? []).map((field) => ({ ...field, default: run.defaults[field.name] }));

/** Creates the `conflict` error for a command that expected `run` to be open. */
export function createAlreadyEndedError(run: Run): AppError {
  const actorName =
    run.answeredBy && (run.answeredBy.kind === 'person' ? run.answeredBy.name : `its ${run.answeredBy.kind}`);
  const stateText = actorName
    ? `was already ${run.state === 'done' ? 'answered' : run.state.replace('-', ' ')} by ${actorName} at ${toIsoString(run.endedAt)}.`
    : `is ${run.state}.`;
  const reasonText = !actorName && run.reason ? ` ${run.reason}` : '';
  const supersededText = run.superseded ? ' It is out of date: a newer run superseded it.' : '';
  return new AppError('conflict', `Run ${run.id} ${stateText}${reasonText}${supersededText}`);
}

export function checkIsPerson({ insideRun }: Actor, action: 'answer' | 'allow'): void {
  if (insideRun !== undefined)
    throw new AppError(
      'forbidden',
      `Only a person can ${action}, and this call comes from inside run ${insideRun}.`,
    );
}

/** True if `input`, once validated, equals `run.fields` in every declared field. */
export function hasSameFieldValues(run: Run, definition: Definition, input: FieldValues): boolean {
  const { values, errors } = validateFields(getRunFields(run, definition), input);
  return (
    Object.keys(errors).length === 0 &&
    definition.fields.every(({ name }) => JSON.stringify(values[name]) === JSON.stringify(run.fields[name]))
  );
}

export function checkNote(note: string, actionLabel: string): void {
  if (note.trim() === '') throw new AppError('invalid', `${actionLabel} requires a note.`);
}
