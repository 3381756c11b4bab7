import { Button } from "@mantine/core";
import { IconMapOff } from "@tabler/icons-react";
import type { ComponentProps } from "react";
import { Link } from "react-router";
import { Page, Panel } from "./layout";
import { Empty, Loaded } from "./states";

export function NotFound({ title, children }: { title: string; children?: string }) {
  const overview = (
    <Button component={Link} to="/">
      Go to the overview
    </Button>
  );
  return (
    <Page title="Not found">
      <Panel>
        <Empty title={title} icon={IconMapOff} action={overview}>
          {children}
        </Empty>
      </Panel>
    </Page>
  );
}

/** `Loaded`, for what a whole page is about. */
export function LoadedPage<T>(props: ComponentProps<typeof Loaded<T>>) {
  const { error, data } = props.query;
  const isGone = error?.status === 404 && data === undefined;
  return isGone ? <NotFound title={error.message}>It may have been deleted.</NotFound> : <Loaded {...props} />;
}
