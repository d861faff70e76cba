import type { ComponentChildren } from "preact";
import { useId, useRef } from "preact/hooks";

interface Props {
  /** The text of the button that opens it. */
  opener: string;
  title: string;
  /** With this, the dialog asks a question, and `opener` is also the answer "yes". */
  onConfirm?: () => void;
  children: ComponentChildren;
}

/** A button and the modal dialog that it opens. The browser traps and restores the focus. */
export function Dialog({ opener, title, onConfirm, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const close = () => dialog.current?.close();
  const confirm = () => {
    close();
    onConfirm?.();
  };
  return (
    <>
      <button type="button" class="button quiet" onClick={() => dialog.current?.showModal()}>
        {opener}
      </button>
      <dialog ref={dialog} class="dialog" aria-labelledby={heading}>
        <div class="dialog-head">
          <h2 id={heading}>{title}</h2>
          <button type="button" class="button quiet" onClick={close}>
            {onConfirm ? "Cancel" : "Close"}
          </button>
        </div>
        {children}
        {onConfirm && (
          <button type="button" class="button danger" onClick={confirm}>
            {opener}
          </button>
        )}
      </dialog>
    </>
  );
}
