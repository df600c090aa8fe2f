import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { Icon, type IconName } from '../base/icon.tsx';
import { useWork } from '../data/use-work.ts';
import { clearFailures, complain, type Retract } from './toasts.tsx';

interface ButtonProps {
  /** The button is busy until this settles, and shows its failure. */
  onClick(): unknown;
  onFailure?(message: string): void;
  kind?: 'primary' | 'danger' | 'ghost';
  icon?: IconName;
  /** For a button whose text alone does not say what it acts on. */
  label?: string;
  children?: ComponentChildren;
}

export function Spinner(): VNode {
  return <span class="spinner" aria-hidden="true" />;
}

export function Button({ onClick, onFailure, kind, icon, label, children }: ButtonProps): VNode {
  const retract = useRef<Retract>(null);
  const complainHere = (message: string): void => {
    retract.current = complain(message);
  };
  const { isBusy, start } = useWork(onFailure ?? complainHere);
  // The button goes once there is no more need of it, and then its failure no longer matters.
  useEffect(() => () => retract.current?.(), []);
  const work = (): unknown => {
    clearFailures();
    return onClick();
  };
  return (
    // Not `disabled`, which would take the keyboard's focus away.
    <button
      type="button"
      class={`button ${kind ?? ''}`}
      aria-label={label}
      title={label}
      aria-disabled={isBusy}
      onClick={() => start(work)}
    >
      {isBusy ? <Spinner /> : icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** Shows its verb, and tells assistive technology what that acts on. Narrow tables hide the span. */
export function VerbButton({ verb, of, ...rest }: ButtonProps & { verb: string; of: string }): VNode {
  return (
    <Button label={`${verb} ${of}`} {...rest}>
      <span>{verb}</span>
    </Button>
  );
}
