import { ActionIcon, Button, Menu } from "@mantine/core";
import { IconDots, IconPlus } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { confirm, type Question } from "./dialogs";

/** The actions of a row or a page. `of` names it for screen readers. */
export function Actions({ of, large, children }: { of: string; large?: boolean; children: ReactNode }) {
  return (
    <Menu>
      <Menu.Target>
        <ActionIcon
          variant={large ? "default" : "subtle"}
          color="gray"
          size={large ? 36 : 26}
          aria-label={`Actions for ${of}`}
        >
          <IconDots size={16} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>{children}</Menu.Dropdown>
    </Menu>
  );
}

/** One of `Actions`, which asks first. */
export function ConfirmedItem({ question, onConfirm }: { question: Question; onConfirm: () => void }) {
  return (
    <Menu.Item color="red" onClick={() => confirm(question, onConfirm)}>
      {question.action}
    </Menu.Item>
  );
}

export function AddButton({ onClick, children }: { onClick: () => void; children: string }) {
  return (
    <Button leftSection={<IconPlus size={16} />} onClick={onClick}>
      {children}
    </Button>
  );
}
