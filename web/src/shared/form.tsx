import { Alert, Button, Group, Stack, Text } from "@mantine/core";
import type { UseFormReturnType } from "@mantine/form";
import { IconAlertTriangle } from "@tabler/icons-react";
import { useState, type ReactNode } from "react";
import type { ApiError } from "../api/client";
import { closeDialog } from "./dialogs";

interface Refusal {
  /** For `useAction`. */
  onError: (error: ApiError) => void;
  /** What the server said that belongs to no input. */
  message: string | null;
  clear: () => void;
}

/** Shows a refusal at the inputs that caused it. The form's keys are the body's, below `prefix`. */
export function useRefusal<Values>(form: UseFormReturnType<Values>, prefix = ""): Refusal {
  const [message, setMessage] = useState<string | null>(null);
  const inputOf = (steps: string[]): string | undefined => {
    if (steps.length === 0) return undefined;
    return form.getInputNode(steps.join(".")) ? steps.join(".") : inputOf(steps.slice(0, -1));
  };
  const onError = (error: ApiError) => {
    const problems = Object.entries(error.byPath).map(([path, text]) => ({
      input: inputOf((prefix + path).split(".")),
      text,
    }));
    const placed = problems.flatMap(({ input, text }) => (input ? [[input, text] as const] : []));
    form.setErrors(Object.fromEntries(placed));
    setMessage(placed.length > 0 && placed.length === problems.length ? null : error.message);
    const first = placed[0] && form.getInputNode(placed[0][0]);
    first?.closest("details")?.setAttribute("open", "");
    first?.focus();
  };
  return { onError, message, clear: () => setMessage(null) };
}

interface FormProps {
  /** What submitting does, as `useAction` gives it. */
  action: { mutate: () => void; isPending: boolean };
  refusal: Refusal;
  /** The text of the button that submits. False leaves it out. */
  submit?: string | false;
  /** What else to set on that button. */
  submitProps?: { disabled?: boolean; "data-autofocus"?: boolean };
  /** The buttons before it. */
  buttons?: ReactNode;
  children: ReactNode;
}

export function Form({ action, refusal, submit = "Save", submitProps, buttons, children }: FormProps) {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        refusal.clear();
        action.mutate();
      }}
    >
      <Stack gap="sm">
        {children}
        {refusal.message && (
          <Alert color="red" icon={<IconAlertTriangle />}>
            <Text size="sm" className="wrap lines">
              {refusal.message}
            </Text>
          </Alert>
        )}
        <Group justify="end" gap="xs" mt={4}>
          {buttons}
          {submit && (
            <Button type="submit" loading={action.isPending} {...submitProps}>
              {submit}
            </Button>
          )}
        </Group>
      </Stack>
    </form>
  );
}

/** A form for `openDialog`. */
export function DialogForm({ buttons, ...form }: FormProps) {
  const cancel = (
    <Button variant="default" onClick={closeDialog}>
      Cancel
    </Button>
  );
  return (
    <Form
      {...form}
      buttons={
        <>
          {buttons}
          {cancel}
        </>
      }
    />
  );
}

/** Inputs side by side where there is room. */
export function Columns({ children }: { children: ReactNode }) {
  return <div className="columns">{children}</div>;
}

/** Inputs that most people leave alone. */
export function More({ label = "More options", children }: { label?: string; children: ReactNode }) {
  return (
    <details>
      <summary>{label}</summary>
      <Stack gap="sm" pt="sm">
        {children}
      </Stack>
    </details>
  );
}

/** What a number input holds. */
export type Numeric = number | string;

export function numberOrNull(value: Numeric): number | null {
  return value === "" ? null : Number(value);
}

export function textOrNull(value: string): string | null {
  return value.trim() === "" ? null : value;
}

/** Select options for things that have an id and a name. */
export function byId(items: { id: number; name: string }[] | undefined): { value: string; label: string }[] {
  return (items ?? []).map(({ id, name }) => ({ value: String(id), label: name }));
}

/** Select options from labels by value. */
export function byLabel(labels: Record<string, string>): { value: string; label: string }[] {
  return Object.entries(labels).map(([value, label]) => ({ value, label }));
}
