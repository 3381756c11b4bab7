import { Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import type { ReactNode } from "react";

/** Opens a form in a dialog. A stray click beside it does not throw the input away. */
export function openDialog(title: string, form: ReactNode): void {
  modals.open({ title, children: form, size: "lg", closeOnClickOutside: false });
}

export function closeDialog(): void {
  modals.closeAll();
}

export interface Question {
  title: string;
  /** What goes. */
  loss: string;
  /** The button's text. */
  action: string;
}

/** Asks before something that cannot be undone. */
export function confirm(question: Question, onConfirm: () => void): void {
  modals.openConfirmModal({
    title: question.title,
    children: <Text size="sm">{question.loss}</Text>,
    labels: { confirm: question.action, cancel: "Cancel" },
    confirmProps: { color: "red" },
    onConfirm,
  });
}
