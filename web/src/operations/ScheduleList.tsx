import { Badge, Group, Menu, Table } from "@mantine/core";
import { IconCalendarTime } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, data, type Schemas } from "../api/client";
import { useDatastores } from "../api/lookups";
import { useAction } from "../api/query";
import { useAccess } from "../session/permissions";
import { Actions, AddButton, ConfirmedItem } from "../shared/buttons";
import { openDialog } from "../shared/dialogs";
import { capitalized } from "../shared/format";
import { Page } from "../shared/layout";
import { To } from "../shared/links";
import { usePage } from "../shared/params";
import { Empty } from "../shared/states";
import { Name, Note, TablePanel } from "../shared/tables";
import { When } from "../shared/When";
import { cronText } from "./CronInputs";
import { ScheduleForm } from "./ScheduleForm";

export function SchedulesPage() {
  return (
    <Page title="Schedules" description="Operations that start by the clock." actions={<NewSchedule />}>
      <Schedules />
    </Page>
  );
}

export function SchedulesTab({ datastore }: { datastore: number }) {
  return (
    <>
      <Group justify="end">
        <NewSchedule datastore={datastore} />
      </Group>
      <Schedules datastore={datastore} />
    </>
  );
}

function NewSchedule({ datastore }: { datastore?: number }) {
  const hasDatastores = useDatastores().data?.some((it) => !it.enrichment_only);
  if (!useAccess().can("Editor", datastore) || !hasDatastores) return null;
  return (
    <AddButton onClick={() => openDialog("New schedule", <ScheduleForm datastoreId={datastore} />)}>
      New schedule
    </AddButton>
  );
}

function Schedules({ datastore }: { datastore?: number }) {
  const [page] = usePage();
  const query = { datastore: datastore ? [datastore] : undefined, page };
  const schedules = useQuery({
    queryKey: ["schedules", query],
    queryFn: () => data(api.GET("/api/operations/schedule", { params: { query } })),
    placeholderData: keepPreviousData,
  });
  return (
    <TablePanel
      label="Schedules"
      query={schedules}
      columns={["Schedule", "Datastore", "When", "Next run", ""]}
      empty={
        <Empty title="Nothing is scheduled" icon={IconCalendarTime}>
          A nightly scan finds new problems without anyone asking. A datastore's Editors can schedule one.
        </Empty>
      }
      row={(schedule) => <Row key={schedule.id} schedule={schedule} />}
    />
  );
}

function Row({ schedule }: { schedule: Schemas["Schedule"] }) {
  const { id, datastore, deactivated } = schedule;
  const params = { path: { id } };
  const toggle = useAction(() =>
    api.PATCH("/api/operations/schedule/{id}/deactivation", { params, body: { deactivated: !deactivated } }),
  );
  const remove = useAction(() => api.DELETE("/api/operations/schedule/{id}", { params }));
  const mayEdit = useAccess().can("Editor", datastore.id);
  const name = schedule.name ?? capitalized(schedule.type);
  const picked = [
    ...schedule.containers.map((it) => it.name),
    ...schedule.container_tags.map((tag) => `those tagged ${tag}`),
  ];
  const question = { title: `Delete ${name}?`, loss: "The operations that it started stay.", action: "Delete" };
  return (
    <Table.Tr>
      <Table.Td maw={360}>
        <Name>{name}</Name>
        <Note>
          {capitalized(schedule.type)} of {picked.join(", ") || "all containers"}
        </Note>
      </Table.Td>
      <Table.Td>
        <To to={`/datastores/${datastore.id}`}>{datastore.name}</To>
      </Table.Td>
      <Table.Td>
        {cronText(schedule.crontab) ?? schedule.crontab}
        <Note>{schedule.timezone}</Note>
      </Table.Td>
      <Table.Td>{deactivated ? <Badge color="gray">Paused</Badge> : <When time={schedule.next_trigger} />}</Table.Td>
      <Table.Td>
        <Actions of={name}>
          <Menu.Item component={Link} to={`/operations?schedule_id=${id}`}>
            See its runs
          </Menu.Item>
          {mayEdit && (
            <>
              <Menu.Item onClick={() => openDialog(`Edit ${name}`, <ScheduleForm schedule={schedule} />)}>
                Edit
              </Menu.Item>
              <Menu.Item onClick={() => toggle.mutate()}>{deactivated ? "Resume" : "Pause"}</Menu.Item>
              <ConfirmedItem question={question} onConfirm={remove.mutate} />
            </>
          )}
        </Actions>
      </Table.Td>
    </Table.Tr>
  );
}
