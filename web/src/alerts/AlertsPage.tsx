import { useNavigate, useParams } from "react-router";
import { useAccess } from "../session/permissions";
import { AddButton } from "../shared/buttons";
import { Page } from "../shared/layout";
import { LinkTabs } from "../shared/links";
import { FlowHistory } from "./FlowHistory";
import { Flows } from "./Flows";
import { Inbox } from "./Inbox";

export function AlertsPage() {
  const { tab } = useParams();
  const navigate = useNavigate();
  const add = useAccess().is("Manager") && (
    <AddButton onClick={() => void navigate("/alerts/flows/new")}>New flow</AddButton>
  );
  return (
    <Page title="Alerts" description="Flows decide who is told of what, and where." actions={add}>
      <LinkTabs
        tabs={[
          { to: "/alerts", label: "Inbox" },
          { to: "/alerts/flows", label: "Flows" },
          { to: "/alerts/history", label: "History" },
        ]}
      />
      {tab === "flows" ? <Flows /> : tab === "history" ? <FlowHistory /> : <Inbox />}
    </Page>
  );
}
