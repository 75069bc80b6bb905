interface Props {
  id: string;
  name: string;
  label: string;
  help: string;
  error: string | undefined;
  masked?: boolean;
  input: {
    autocomplete: string;
    autocapitalize?: 'none';
    spellcheck?: false;
    maxLength?: number;
  };
}

export function TextField({ id, name, label, help, error, masked, input }: Props) {
  return (
    <div class="rs-field">
      <label for={id}>{label}</label>
      <div class="rs-input">
        <input
          {...{ id, name, ...input }}
          {...(masked ? { type: 'password' } : { type: 'text' })}
          required
          aria-invalid={Boolean(error)}
          aria-describedby={error ? `${id}-error ${id}-help` : `${id}-help`}
        />
      </div>
      {error && (
        <p class="rs-field-error" id={`${id}-error`} role="alert">
          {error}
        </p>
      )}
      <p class="rs-muted" id={`${id}-help`}>
        {help}
      </p>
    </div>
  );
}
