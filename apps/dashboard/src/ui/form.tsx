import { createContext, type ReactNode, use, useState } from 'react';
import { Notice } from './notice';

/** The last failure of the form around a field, so that the field can show its part. */
export const FormErrorContext = createContext<Error | null>(null);

export interface Binding<Value> {
  /** The field's path in the request, by which errors find it. */
  name: string;
  value: Value;
  onChange: (value: Value) => void;
}
export type Bind<Values> = <Name extends keyof Values & string>(
  name: Name,
) => Binding<Values[Name]>;

export function useFields<Values extends object>(initial: Values): [Values, Bind<Values>] {
  const [values, setValues] = useState(initial);
  const bind: Bind<Values> = (name) => ({
    name,
    value: values[name],
    onChange: (value) => setValues((previous) => ({ ...previous, [name]: value })),
  });
  return [values, bind];
}

interface FormProps {
  error: Error | null;
  onSubmit: () => void;
  children: ReactNode;
}

export function Form({ error, onSubmit, children }: FormProps): ReactNode {
  return (
    <form
      className="flex flex-col gap-4"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      <FormErrorContext value={error}>{children}</FormErrorContext>
    </form>
  );
}

export function ErrorNotice({ error }: { error: Error | null }): ReactNode {
  return error && <Notice tone="danger">{error.message}</Notice>;
}

/** Fields that most people can leave alone. They unfold when the form fails. */
export function MoreFields({ label, children }: { label: string; children: ReactNode }): ReactNode {
  const error = use(FormErrorContext);
  const [unfolded, setUnfolded] = useState(false);
  return (
    <details
      open={unfolded || error !== null}
      onToggle={(event) => setUnfolded(event.currentTarget.open)}
    >
      <summary className="w-fit rounded-xs text-[13px] font-medium text-muted hover:text-ink">
        {label}
      </summary>
      <div className="mt-3 space-y-4">{children}</div>
    </details>
  );
}

export function FieldRow({ children }: { children: ReactNode }): ReactNode {
  return <div className="grid gap-3 sm:auto-cols-fr sm:grid-flow-col">{children}</div>;
}
