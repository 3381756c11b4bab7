import { Badge } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { useParams } from "react-router";
import { AnomalyList } from "../anomalies/AnomalyList";
import type { Schemas } from "../api/client";
import { useDatastore } from "../api/lookups";
import { CheckList } from "../checks/CheckList";
import { SOURCE_TYPES } from "../connections/types";
import { OperationList } from "../operations/OperationList";
import { RunButtons } from "../operations/RunForm";
import { Running } from "../operations/Running";
import { SchedulesTab } from "../operations/ScheduleList";
import { ofDatastore, scoreCaveat } from "../overview/health";
import { HealthBadge, HealthStats } from "../overview/healthViews";
import { Trouble } from "../overview/Trouble";
import { ScorePanel } from "../scores/ScorePanel";
import { useAccess } from "../session/permissions";
import { Page, Panel } from "../shared/layout";
import { LinkTabs } from "../shared/links";
import { LoadedPage } from "../shared/LoadedPage";
import { useId } from "../shared/params";
import { Empty } from "../shared/states";
import { Tags } from "../shared/tags";
import { ContainerTable } from "./ContainerTable";
import { DatastoreSettings } from "./DatastoreSettings";
import { LatestTrouble } from "./LatestTrouble";
import { NextStep } from "./NextStep";

type Datastore = Schemas["Datastore"];

export function DatastorePage() {
  return (
    <LoadedPage query={useDatastore(useId())}>
      {(datastore) => <Details key={datastore.id} datastore={datastore} />}
    </LoadedPage>
  );
}

function addressOf(datastore: Datastore): string {
  if (datastore.store_type === "dfs")
    return datastore.uri.replace(/\/$/, "") + datastore.root_path.replace(/^\/?/, "/");
  return [datastore.host, datastore.database, datastore.schema].filter(Boolean).join(" / ");
}

function Details({ datastore }: { datastore: Datastore }) {
  const { id, metrics } = datastore;
  const { can } = useAccess();
  const description = [SOURCE_TYPES[datastore.type], addressOf(datastore), datastore.description]
    .filter(Boolean)
    .join(" · ");
  if (!can("Reporter", id)) {
    return (
      <Page title={datastore.name} description={description}>
        <Panel>
          <Empty title="None of your teams has this datastore" icon={IconLock}>
            Ask an Admin to add you to one that does.
          </Empty>
        </Panel>
      </Page>
    );
  }
  if (datastore.enrichment_only) {
    return (
      <Page
        title={datastore.name}
        badges={<Badge color="violet">Enrichment store</Badge>}
        description={`${description}. Link it under another datastore's Settings.`}
      >
        {can("Editor", id) && <DatastoreSettings datastore={datastore} />}
      </Page>
    );
  }
  const path = `/datastores/${id}`;
  return (
    <Page
      title={datastore.name}
      badges={
        <>
          <HealthBadge health={ofDatastore(datastore)} />
          <Tags tags={datastore.global_tags} />
        </>
      }
      description={description}
      actions={<RunButtons datastore={datastore} />}
    >
      <NextStep datastore={datastore} />
      <Running datastore={id} />
      <LinkTabs
        tabs={[
          { to: path, label: "Overview" },
          { to: `${path}/checks`, label: "Checks", count: metrics.quality_checks },
          { to: `${path}/anomalies`, label: "Anomalies", count: metrics.open_anomalies },
          { to: `${path}/operations`, label: "Operations" },
          { to: `${path}/schedules`, label: "Schedules" },
          can("Editor", id) && { to: `${path}/settings`, label: "Settings" },
        ]}
      />
      <Tab datastore={datastore} />
    </Page>
  );
}

function Tab({ datastore }: { datastore: Datastore }) {
  const { id, metrics } = datastore;
  const { tab } = useParams();
  const { can } = useAccess();
  const scope = { datastore: id };
  if (tab === "checks") return <CheckList scope={scope} />;
  if (tab === "anomalies") return <AnomalyList scope={scope} />;
  if (tab === "operations") return <OperationList scope={scope} />;
  if (tab === "schedules") return <SchedulesTab datastore={id} />;
  if (tab === "settings" && can("Editor", id)) return <DatastoreSettings datastore={datastore} />;
  return (
    <>
      <LatestTrouble datastore={datastore} />
      {metrics.active_checks + metrics.open_anomalies > 0 && (
        <HealthStats of={[ofDatastore(datastore)]} filter={`datastore=${id}`} />
      )}
      <ContainerTable datastore={id} />
      <ScorePanel
        of={{ kind: "datastores", id }}
        score={metrics.quality_score}
        caveat={scoreCaveat(ofDatastore(datastore))}
      />
      <Trouble scope={scope} />
    </>
  );
}
