import { ActionIcon, Anchor, Button, Menu, Text, VisuallyHidden, type AnchorProps } from "@mantine/core";
import { modals } from "@mantine/modals";
import { IconDots, IconPlus } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link, NavLink } from "react-router";
import { count } from "./format";

export function To({ to, ...props }: AnchorProps & { to: string; children: ReactNode }) {
  return <Anchor component={Link} to={to} className="wrap" {...props} />;
}

interface Tab {
  to: string;
  label: string;
  count?: number;
}

/** Tabs that are pages, so that each has an address. */
export function LinkTabs({ tabs }: { tabs: (Tab | false)[] }) {
  return (
    <nav className="tabs" aria-label="Sections">
      {tabs
        .filter((tab) => tab !== false)
        .map((tab) => (
          <NavLink key={tab.to} to={tab.to} end>
            {tab.label} {!!tab.count && <span className="tab-count">{count(tab.count)}</span>}
          </NavLink>
        ))}
    </nav>
  );
}

/** Labelled values in a grid. Those that are null or undefined are left out. */
export function Facts({ facts }: { facts: [label: string, value: ReactNode][] }) {
  return (
    <dl className="facts">
      {facts
        .filter(([, value]) => value != null)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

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

/** A table's head. A label that ends in `#` is that of a column of numbers, and an empty one that of the actions. */
export function Head({ labels }: { labels: (string | false)[] }) {
  return (
    <thead className="head">
      <tr>
        {labels
          .filter((label) => label !== false)
          .map((label) => (
            <th
              key={label}
              className={label.endsWith("#") ? "number" : undefined}
              style={label ? undefined : { width: 48 }}
            >
              {label.replace(/#$/, "") || <VisuallyHidden>Actions</VisuallyHidden>}
            </th>
          ))}
      </tr>
    </thead>
  );
}

export function AddButton({ onClick, children }: { onClick: () => void; children: string }) {
  return (
    <Button leftSection={<IconPlus size={16} />} onClick={onClick}>
      {children}
    </Button>
  );
}

/** A second line under a cell's text. */
export function Note({ children }: { children: ReactNode }) {
  if (!children) return null;
  return (
    <Text size="xs" c="dimmed" className="wrap" lineClamp={2}>
      {children}
    </Text>
  );
}

/** Opens a form in a dialog. A stray click beside it does not throw the input away. */
export function openDialog(title: string, form: ReactNode): void {
  modals.open({ title, children: form, size: "lg", closeOnClickOutside: false });
}

export function closeDialog(): void {
  modals.closeAll();
}

export function Cancel() {
  return (
    <Button variant="default" onClick={closeDialog}>
      Cancel
    </Button>
  );
}
