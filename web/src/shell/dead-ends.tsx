import { Button } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { useRouteError } from "react-router";
import { Page, Panel } from "../shared/layout";
import { NotFound } from "../shared/LoadedPage";
import { Empty } from "../shared/states";

export function NoSuchPage() {
  return <NotFound title="No page has this address" />;
}

export function Crash() {
  const error = useRouteError();
  return (
    <Page title="Something went wrong">
      <Panel>
        <Empty
          title="This page could not be shown"
          icon={IconAlertTriangle}
          action={<Button onClick={() => location.reload()}>Reload</Button>}
        >
          If the server was updated, reloading gets the new version. {error instanceof Error && error.message}
        </Empty>
      </Panel>
    </Page>
  );
}
