import { useId, useState } from 'preact/hooks';
import type { Field, FieldValue } from '../../../definition/types.ts';
import { Icon } from '../controls.tsx';

/** A single-choice field with more options than this is a drop-down list. */
const MAX_RADIO_OPTIONS = 5;

interface FieldProps {
  field: Field;
  value: FieldValue | undefined;
  error: string | undefined;
  /** The value submitted for review, if `value` differs from it. */
  original: string | undefined;
  /** While false, an error is shown only after the field is filled in and loses focus. */
  submitAttempted: boolean;
  onChange: (value: FieldValue) => void;
}

function OptionGroup({ field, value = '', onChange }: FieldProps) {
  const groupName = useId();
  const options: [string, string | boolean][] =
    field.type === 'boolean'
      ? [
          ['Yes', true],
          ['No', false],
        ]
      : (field.options ?? []).map((option) => [option, option]);
  if (!field.required && !field.multiple) options.push(['No answer', '']);
  const selectedValues = [value].flat().map(String);
  const toggleOption = (option: string | boolean, isChecked: boolean) =>
    (field.options ?? []).filter((candidate) =>
      candidate === option ? isChecked : selectedValues.includes(candidate),
    );
  return (
    <div class="options">
      {options.map(([label, option]) => (
        <label key={label}>
          <input
            type={field.multiple ? 'checkbox' : 'radio'}
            name={groupName}
            checked={selectedValues.includes(String(option))}
            onChange={({ currentTarget }) =>
              onChange(field.multiple ? toggleOption(option, currentTarget.checked) : option)
            }
          />
          {label}
        </label>
      ))}
    </div>
  );
}

function FieldControl({
  field,
  value = '',
  error,
  onChange,
  id,
  describedBy,
}: FieldProps & { id: string; describedBy: string }) {
  const commonProps = {
    id,
    value: String(value),
    'aria-required': field.required,
    'aria-invalid': error !== undefined,
    'aria-describedby': describedBy,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onChange(currentTarget.value),
  };
  if (field.type === 'multiline') return <textarea {...commonProps} rows={3} />;
  if (field.type === 'date') return <input {...commonProps} type="date" min={field.min} max={field.max} />;
  if (field.type === 'choice') {
    return (
      <select {...commonProps}>
        <option value="">{field.required ? 'Choose…' : 'No answer'}</option>
        {field.options?.map((option) => (
          <option key={option} value={option}>
            {option}
          </option>
        ))}
      </select>
    );
  }
  // `type="number"` discards text that it cannot parse, and a draft must preserve all input.
  const inputMode = field.type === 'number' ? 'decimal' : field.type === 'url' ? 'url' : 'text';
  return (
    <input
      {...commonProps}
      type="text"
      inputMode={inputMode}
      placeholder={field.type === 'url' ? 'https://' : undefined}
    />
  );
}

export function FieldInput(props: FieldProps) {
  const { field, value = '', submitAttempted } = props;
  const id = useId();
  const descriptionId = `${id}-notes`;
  const [isTouched, setTouched] = useState(false);
  const error = submitAttempted || isTouched ? props.error : undefined;
  const className = error === undefined ? 'field' : 'field invalid';
  const label = (
    <>
      {field.label}
      {!field.required && <span class="muted"> (optional)</span>}
    </>
  );
  const description = (
    <div id={descriptionId}>
      {field.description && <p class="muted">{field.description}</p>}
      {props.original !== undefined && <p class="muted original">Changed from: {props.original}</p>}
      {error !== undefined && (
        <p class="field-error" role="alert">
          <Icon name="error" /> {error}
        </p>
      )}
    </div>
  );
  const usesOptionGroup =
    field.type === 'choice' && (field.multiple || (field.options ?? []).length <= MAX_RADIO_OPTIONS);
  if (field.type === 'boolean' || usesOptionGroup) {
    return (
      <fieldset class={className} aria-describedby={descriptionId}>
        <legend>{label}</legend>
        <OptionGroup {...props} />
        {description}
      </fieldset>
    );
  }
  return (
    <div class={className} onFocusOut={() => setTouched(value !== '')}>
      <label for={id}>{label}</label>
      <FieldControl {...props} error={error} id={id} describedBy={descriptionId} />
      {description}
    </div>
  );
}
