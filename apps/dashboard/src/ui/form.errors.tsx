import type { FieldError } from '@weir/contracts';
import { createContext, type ReactNode, use, useLayoutEffect, useState } from 'react';
import { ApiError } from '../api/api.error';
import { describeFault } from '../api/problem.sentence';
import { Notice } from './notice';

interface FormErrorState {
  error: Error | null;
  /** The fields on show, each of which tells its own error. */
  names: string[];
  setNames?: (change: (names: string[]) => string[]) => void;
}

const FormErrorContext = createContext<FormErrorState>({ error: null, names: [] });

const errorsOf = (error: Error | null): FieldError[] =>
  error instanceof ApiError ? error.errors : [];
const isAbout = ({ path }: FieldError, name: string): boolean => `${path}.`.startsWith(`${name}.`);

/** Shares a form's last failure between its fields and its notice, so that nothing is said twice. */
export function FormErrors({
  error,
  children,
}: {
  error: Error | null;
  children: ReactNode;
}): ReactNode {
  const [names, setNames] = useState<string[]>([]);
  return <FormErrorContext value={{ error, names, setNames }}>{children}</FormErrorContext>;
}

export function useFormError(): Error | null {
  return use(FormErrorContext).error;
}

export function useFieldError(name: string): string | undefined {
  const { error, setNames } = use(FormErrorContext);
  useLayoutEffect(() => {
    setNames?.((names) => [...names, name]);
    return () => setNames?.((names) => names.filter((other) => other !== name));
  }, [name, setNames]);
  return errorsOf(error).find((fault) => isAbout(fault, name))?.message;
}

/** A failure, less what the fields around it already say. */
export function ErrorNotice({ error }: { error: Error | null }): ReactNode {
  const { names } = use(FormErrorContext);
  if (!error) return null;
  const errors = errorsOf(error);
  const untold = errors.filter((fault) => !names.some((name) => isAbout(fault, name)));
  return (
    <Notice tone="danger">
      {untold.length > 0 ? (
        <ul className="space-y-1">
          {untold.map((fault, index) => (
            <li key={index}>{describeFault(fault)}</li>
          ))}
        </ul>
      ) : errors.length > 0 ? (
        'Some fields need another look.'
      ) : (
        error.message
      )}
    </Notice>
  );
}
