import { ActionIcon, Anchor, Button, Group, Stack, Tabs, Text } from "@mantine/core";
import { IconChevronLeft, IconChevronRight } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useLocation, useNavigate, useParams } from "react-router";
import { api, data } from "../api/client";
import { ElementMark, runsOnElements } from "../checks/marks";
import { ruleLabel } from "../checks/rules";
import { History } from "../lists/History";
import { useAccess } from "../session/permissions";
import { Page, Panel } from "../shared/layout";
import { LoadedPage } from "../shared/LoadedPage";
import { StatusBadge, type Anomaly, type Walk } from "./anomaly";
import { Comments } from "./Comments";
import { Details } from "./Details";
import { SourceRecords } from "./SourceRecords";
import { Triage } from "./Triage";
import { Writing } from "./Writing";

export function AnomalyPage() {
  const id = useParams().id!;
  // Masked values are shown for one anomaly, and hidden again on the next.
  const [revealedId, setRevealedId] = useState<string>();
  const revealed = revealedId === id;
  const anomaly = useQuery({
    queryKey: ["anomaly", id, revealed],
    queryFn: () =>
      data(api.GET("/api/anomalies/{id}", { params: { path: { id }, query: { include_masked: revealed } } })),
    placeholderData: (earlier, query) => (query?.queryKey[1] === id ? earlier : undefined),
  });
  return (
    <LoadedPage query={anomaly}>
      {(anomaly) => (
        <Shown
          key={anomaly.id}
          anomaly={anomaly}
          revealed={revealed}
          onReveal={(on) => setRevealedId(on ? id : undefined)}
        />
      )}
    </LoadedPage>
  );
}

function Shown({
  anomaly,
  ...masking
}: {
  anomaly: Anomaly;
  revealed: boolean;
  onReveal: (revealed: boolean) => void;
}) {
  const { can } = useAccess();
  const navigate = useNavigate();
  const walk = useLocation().state as Walk | null;
  const { datastore, container } = anomaly;
  const list = walk?.list ?? "/anomalies";
  return (
    <Page
      title={`Anomaly ${anomaly.id}`}
      trail={[
        { label: "Anomalies", to: list },
        { label: datastore.name, to: `/datastores/${datastore.id}` },
        { label: container.name, to: `/containers/${container.id}` },
      ]}
      badges={<StatusBadge status={anomaly.status} />}
      actions={
        <>
          {can("Author", datastore.id) && (
            <Triage
              alone
              target={{ anomalies: [anomaly] }}
              onDone={(wasDeleted) => wasDeleted && navigate(list, { replace: true })}
            />
          )}
          {walk?.ids && <Steps walk={walk} id={anomaly.id} />}
        </>
      }
    >
      <div className="with-aside">
        <Stack miw={0}>
          <FailedChecks anomaly={anomaly} />
          <SourceRecords anomaly={anomaly} {...masking} />
          <Panel flush>
            <Tabs defaultValue="comments">
              <Tabs.List px="xs" pt={4}>
                <Tabs.Tab value="comments">Comments</Tabs.Tab>
                <Tabs.Tab value="history">History</Tabs.Tab>
              </Tabs.List>
              <Tabs.Panel value="comments" p="md">
                <Comments anomaly={anomaly} />
              </Tabs.Panel>
              <Tabs.Panel value="history">
                <History of="anomaly" id={anomaly.id} datastoreId={datastore.id} />
              </Tabs.Panel>
            </Tabs>
          </Panel>
        </Stack>
        <Details anomaly={anomaly} />
      </div>
    </Page>
  );
}

function Steps({ walk, id }: { walk: Walk; id: number }) {
  const navigate = useNavigate();
  const place = walk.ids.indexOf(id);
  const step = (label: string, to: number | undefined, Icon: typeof IconChevronLeft) => (
    <ActionIcon
      variant="default"
      size="input-sm"
      aria-label={label}
      title={label}
      disabled={to === undefined}
      onClick={() => void navigate(`/anomalies/${to}`, { state: walk, replace: true })}
    >
      <Icon size={16} />
    </ActionIcon>
  );
  return (
    <ActionIcon.Group>
      {step("Previous anomaly", walk.ids[place - 1], IconChevronLeft)}
      {step("Next anomaly", walk.ids[place + 1], IconChevronRight)}
    </ActionIcon.Group>
  );
}

function FailedChecks({ anomaly }: { anomaly: Anomaly }) {
  const { can } = useAccess();
  const [isDescribing, setIsDescribing] = useState(false);
  const written = anomaly.description === anomaly.message ? "" : anomaly.description;
  const describe = (text: string) =>
    api.PUT("/api/anomalies/{id}", {
      params: { path: { id: String(anomaly.id) } },
      body: { description: text.trim() ? text : null },
    });
  return (
    <Panel
      title={anomaly.failed_checks.length === 1 ? "Failed check" : "Failed checks"}
      actions={
        can("Editor", anomaly.datastore.id) &&
        !isDescribing && (
          <Button size="compact-xs" variant="subtle" onClick={() => setIsDescribing(true)}>
            {written ? "Edit the description" : "Add a description"}
          </Button>
        )
      }
    >
      <Stack className="wrap">
        {isDescribing ? (
          <Writing
            label="Description"
            action="Save"
            first={written}
            emptyMeans="Left empty, lists show the message"
            send={describe}
            onClose={() => setIsDescribing(false)}
          />
        ) : (
          written && <Text style={{ whiteSpace: "pre-wrap" }}>{written}</Text>
        )}
        {anomaly.failed_checks.map(({ quality_check: check, message }) => (
          <div key={check.id}>
            <Text fw={500} style={{ whiteSpace: "pre-wrap" }}>
              {message}
            </Text>
            <Group gap={6} mt={2} fz="sm">
              <Anchor component={Link} to={`/checks/${check.id}`}>
                {ruleLabel(check.rule_type)}
              </Anchor>
              {runsOnElements(check) && <ElementMark />}
              <Text size="sm" c="dimmed">
                {check.description}
              </Text>
            </Group>
          </div>
        ))}
      </Stack>
    </Panel>
  );
}
