import { Search } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from 'react';

export interface Option {
  id: string;
  label: string;
  detail?: string;
}

interface OptionSearchProps<Item extends Option> {
  label: string;
  text: string;
  onTextChange: (text: string) => void;
  options: Item[];
  /** The option to start on, so that Enter alone changes nothing. */
  chosenId?: string;
  /** The options for this text have not arrived yet. Enter waits for them. */
  pending: boolean;
  /** Shown under the options: why there are none, or that there are more. */
  note?: ReactNode;
  onPick: (option: Item) => void;
}

export function useDebounced<Value>(value: Value, delayMs: number = 150): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delayMs);
    return () => clearTimeout(timer);
  }, [value, delayMs]);
  return settled;
}

/** Options that would look alike are told apart by their ids. */
function detailOf(option: Option, options: Option[]): string {
  const { id, label, detail } = option;
  const alike = options.some(
    (other) => other !== option && other.label === label && other.detail === detail,
  );
  return [detail, alike && id].filter(Boolean).join(' · ');
}

/** A picker may join several lists. What is named just as typed leads them all, in case too if any is. */
function exactFirst<Item extends Option>(options: Item[], text: string): Item[] {
  const typed = text.trim();
  const rank = ({ label }: Option): number =>
    Number(label === typed) + Number(label.toLowerCase() === typed.toLowerCase());
  return options.toSorted((a, b) => rank(b) - rank(a));
}

/** A text box over a list of options, worked by arrow keys and Enter. */
export function OptionSearch<Item extends Option>({
  label,
  text,
  onTextChange,
  options: found,
  chosenId,
  pending,
  note,
  onPick,
}: OptionSearchProps<Item>): ReactNode {
  const options = exactFirst(found, text);
  const listId = useId();
  const [activeId, setActiveId] = useState(chosenId);
  const activeIndex = Math.max(
    0,
    options.findIndex(({ id }) => id === activeId),
  );
  const active = options[activeIndex];

  const awaitsPick = useRef(false);
  useEffect(() => {
    if (pending || !awaitsPick.current) return;
    awaitsPick.current = false;
    if (active) onPick(active);
  });

  function type(typed: string): void {
    awaitsPick.current = false;
    setActiveId(undefined);
    onTextChange(typed);
  }

  function handleKey(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    awaitsPick.current = pending && step === 0;
    if (pending || !active) return;
    if (step === 0) return onPick(active);
    const index = (activeIndex + step + options.length) % options.length;
    setActiveId(options[index]!.id);
    document.getElementById(`${listId}-${index}`)?.scrollIntoView({ block: 'nearest' });
  }

  return (
    <div>
      <div className="flex items-center gap-2 border-b px-2">
        <Search className="size-4 shrink-0 text-muted" />
        <input
          role="combobox"
          aria-label={label}
          aria-expanded={options.length > 0}
          aria-controls={listId}
          aria-activedescendant={active && `${listId}-${activeIndex}`}
          placeholder={label}
          autoComplete="off"
          spellCheck={false}
          className="h-9 w-full outline-none! placeholder:text-muted"
          value={text}
          onChange={(event) => type(event.target.value)}
          onKeyDown={handleKey}
        />
      </div>
      <ul
        id={listId}
        role="listbox"
        aria-label="Matches"
        aria-busy={pending}
        hidden={!active}
        className="max-h-72 overflow-y-auto pt-1 aria-busy:opacity-50"
      >
        {options.map((option, index) => (
          <li
            key={option.id}
            id={`${listId}-${index}`}
            role="option"
            aria-label={option.label}
            aria-describedby={`${listId}-${index}-detail`}
            aria-selected={option === active}
            onPointerMove={() => setActiveId(option.id)}
            onClick={() => onPick(option)}
            className="flex cursor-pointer flex-wrap items-baseline justify-between gap-x-3 rounded-md px-2 py-1.5 text-[13px] aria-selected:bg-wash"
          >
            <span className="truncate">{option.label}</span>
            <span id={`${listId}-${index}-detail`} className="truncate text-xs text-muted">
              {detailOf(option, options)}
            </span>
          </li>
        ))}
      </ul>
      {note && <p className="px-2 py-2.5 text-xs text-muted">{note}</p>}
    </div>
  );
}
