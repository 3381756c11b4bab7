import { Navigate, useParams } from "react-router";
import { Connections } from "../connections/Connections";
import { useAccess } from "../session/permissions";
import { Page } from "../shared/layout";
import { LinkTabs } from "../shared/links";
import { TagTable } from "./Tags";
import { Teams } from "./Teams";
import { Tokens } from "./Tokens";
import { Users } from "./Users";

export function SettingsPage() {
  const { tab } = useParams();
  const people = useAccess().is("Manager") && { Users, Teams };
  const tabs = Object.entries({ Connections, ...people, Tokens, Tags: TagTable });
  const Content = tabs.find(([label]) => label.toLowerCase() === tab)?.[1];
  if (!Content) return <Navigate to="/settings/connections" replace />;
  return (
    <Page title="Settings">
      <LinkTabs tabs={tabs.map(([label]) => ({ label, to: `/settings/${label.toLowerCase()}` }))} />
      <Content />
    </Page>
  );
}
