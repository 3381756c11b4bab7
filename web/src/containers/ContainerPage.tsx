import { Alert, Button, Text } from "@mantine/core";
import { IconAlertTriangle, IconChartBar } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useParams } from "react-router";
import { AnomalyList } from "../anomalies/AnomalyList";
import type { Schemas } from "../api/client";
import { api, data } from "../api/client";
import { useContainer, useDatastore, useFields } from "../api/lookups";
import { CheckList } from "../checks/CheckList";
import { FieldTree } from "../fields/FieldTree";
import { OperationList } from "../operations/OperationList";
import { openRunForm, RunButtons } from "../operations/RunForm";
import { Running } from "../operations/Running";
import { ofContainer, scoreCaveat } from "../overview/health";
import { HealthBadge, HealthStats } from "../overview/healthViews";
import { Trouble } from "../overview/Trouble";
import { ScorePanel } from "../scores/ScorePanel";
import { useAccess } from "../session/permissions";
import { Facts } from "../shared/facts";
import { count, percent } from "../shared/format";
import { Page, Panel } from "../shared/layout";
import { LinkTabs } from "../shared/links";
import { LoadedPage } from "../shared/LoadedPage";
import { useId } from "../shared/params";
import { Empty, Loaded } from "../shared/states";
import { Tags } from "../shared/tags";
import { When } from "../shared/When";
import { ContainerSettings } from "./ContainerSettings";
import { kindOf } from "./kind";
import { Preview } from "./Preview";

interface Props {
  container: Schemas["Container"];
}

export function ContainerPage() {
  return (
    <LoadedPage query={useContainer(useId())}>
      {(container) => <Details key={container.id} container={container} />}
    </LoadedPage>
  );
}

function Details({ container }: Props) {
  const { id, metrics, datastore: parent } = container;
  const { can } = useAccess();
  const datastore = useDatastore(parent.id).data;
  const path = `/containers/${id}`;
  return (
    <Page
      title={container.name}
      trail={[{ label: parent.name, to: `/datastores/${parent.id}` }]}
      badges={
        <>
          <HealthBadge health={ofContainer(container)} />
          <Tags tags={container.global_tags} />
        </>
      }
      description={container.description}
      actions={datastore && <RunButtons datastore={datastore} container={container} />}
    >
      <Running datastore={parent.id} />
      <LinkTabs
        tabs={[
          { to: path, label: "Overview" },
          { to: `${path}/fields`, label: "Fields", count: metrics.fields },
          { to: `${path}/checks`, label: "Checks", count: metrics.active_checks },
          { to: `${path}/anomalies`, label: "Anomalies", count: metrics.active_anomalies },
          can("Viewer", parent.id) && { to: `${path}/data`, label: "Data" },
          { to: `${path}/operations`, label: "Operations" },
          can("Editor", parent.id) && { to: `${path}/settings`, label: "Settings" },
        ]}
      />
      <Tab container={container} />
    </Page>
  );
}

function Tab({ container }: Props) {
  const { id, metrics } = container;
  const { tab } = useParams();
  const { can } = useAccess();
  const scope = { datastore: container.datastore.id, container: id };
  if (tab === "fields") return <Fields container={container} />;
  if (tab === "checks") return <CheckList scope={scope} />;
  if (tab === "anomalies") return <AnomalyList scope={scope} />;
  if (tab === "data" && can("Viewer", scope.datastore)) return <Preview container={container} />;
  if (tab === "operations") return <OperationList scope={scope} />;
  if (tab === "settings" && can("Editor", scope.datastore)) return <ContainerSettings container={container} />;
  return (
    <>
      {container.status === "Inaccessible" && (
        <Alert color="red" icon={<IconAlertTriangle />} title="The last sync did not find this container's data">
          What you see is from before. Put the data back and sync again, or delete the container.
        </Alert>
      )}
      {metrics.last_verdict === "incomplete" && <Incomplete container={container} />}
      {metrics.active_checks + metrics.active_anomalies > 0 && (
        <HealthStats of={[ofContainer(container)]} filter={`container=${id}`} />
      )}
      <Panel>
        <Facts
          facts={[
            ["Kind", kindOf(container)],
            ["Path", "relative_path" in container ? container.relative_path : null],
            ["Rows", count(metrics.records)],
            ["Completeness", percent(metrics.completeness)],
            ["Last profile", <When time={metrics.last_profiled} />],
            ["Last scan", <When time={metrics.last_scanned} />],
          ]}
        />
      </Panel>
      {!metrics.last_profiled && <NotProfiled container={container} />}
      <ScorePanel
        of={{ kind: "containers", id }}
        score={metrics.quality_score}
        caveat={scoreCaveat(ofContainer(container))}
      />
      <Trouble scope={scope} />
    </>
  );
}

function Incomplete({ container: { id } }: Props) {
  const query = { container: [id], sort_created: "desc" as const, size: 1 };
  const scan = useQuery({
    queryKey: ["last-scan", id],
    queryFn: () => data(api.GET("/api/container-scans", { params: { query } })),
  }).data?.items[0];
  return (
    <Alert color="orange" icon={<IconAlertTriangle />} title="The last scan did not judge all of the data">
      <Text size="sm" className="wrap lines" lineClamp={6}>
        {scan?.message}
      </Text>
    </Alert>
  );
}

function NotProfiled({ container }: Props) {
  const datastore = useDatastore(container.datastore.id).data;
  const mayRun = useAccess().can("Editor", container.datastore.id);
  const action = mayRun && datastore && (
    <Button onClick={() => openRunForm("profile", { datastore, container })}>Profile the data</Button>
  );
  return (
    <Panel>
      <Empty title="Not profiled yet" icon={IconChartBar} action={action}>
        A profile finds the fields, nested ones too, and describes each.{" "}
        {!mayRun && "Ask one of the datastore's Editors to run it."}
      </Empty>
    </Panel>
  );
}

function Fields({ container }: Props) {
  return (
    <Loaded query={useFields(container.id)}>
      {(fields) => (fields.length === 0 ? <NotProfiled container={container} /> : <FieldTree fields={fields} />)}
    </Loaded>
  );
}
