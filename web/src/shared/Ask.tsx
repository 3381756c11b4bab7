import { Button, Group, Modal, Stack } from "@mantine/core";
import { useEffect, useState, type ReactNode } from "react";
import type { ApiError } from "../api/client";
import { Failure } from "./states";

interface AskProps {
  title: string;
  action: string;
  danger?: boolean;
  call: { isPending: boolean; error: ApiError | null };
  onConfirm: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** A dialog that makes one call. It stays open, with what was entered, if the call fails. */
export function Ask({ title, action, danger, call, onConfirm, onClose, children }: AskProps) {
  // A modal gives the focus back when it is closed, but not when it is removed.
  const [opener] = useState(() => document.activeElement as HTMLElement | null);
  useEffect(() => () => opener?.focus(), [opener]);
  return (
    <Modal opened title={title} onClose={onClose}>
      <Stack fz="sm">
        {children}
        {call.error && <Failure error={call.error} />}
        <Group justify="end" gap="xs">
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button color={danger ? "red" : undefined} loading={call.isPending} onClick={onConfirm}>
            {action}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
