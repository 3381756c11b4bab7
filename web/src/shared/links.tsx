import { Anchor, type AnchorProps } from "@mantine/core";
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
