import { ActionIcon, Alert, Anchor, Badge, Button, Menu, Tabs, Text } from "@mantine/core";
import { IconAlertTriangle, IconDots } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useNavigate, useSearchParams } from "react-router";
import { AnomalyList } from "../anomalies/AnomalyList";
import { useDatastores, useRuleTypes } from "../api/lookups";
import { History } from "../lists/History";
import { useAccess } from "../session/permissions";
import { FactList, type Fact } from "../shared/facts";
import { Page, Panel } from "../shared/layout";
import { LoadedPage } from "../shared/LoadedPage";
import { useId } from "../shared/params";
import { Loaded } from "../shared/states";
import { Tags } from "../shared/tags";
import { When } from "../shared/When";
import { caveatsOf } from "./caveats";
import { CheckActions } from "./CheckActions";
import { CheckList } from "./CheckList";
import { Definition } from "./Definition";
import { inputText } from "./exact";
import { FailingRows } from "./FailingRows";
import { CheckState, ElementMark, runsOnElements } from "./marks";
import { checkPath, newCheckPath } from "./paths";
import { getCheck, isArchived, variablesOf, type Check } from "./queries";
import { ruleLabel, type Rule } from "./rules";
import { verbsFor } from "./verbs";

/** The page of a check or of a template. */
export function CheckPage() {
  const id = useId();
  const check = useQuery({ queryKey: ["check", id], queryFn: () => getCheck(id) });
  const rules = useRuleTypes();
  return (
    <Loaded query={rules}>
      {(rules) => (
        <LoadedPage query={check}>
          {(check) => <Shown key={check.id} check={check} rule={rules.find(({ name }) => name === check.rule_type)!} />}
        </LoadedPage>
      )}
    </Loaded>
  );
}

function Shown({ check, rule }: { check: Check; rule: Rule }) {
  const [search, setSearch] = useSearchParams();
  const { container } = check;
  const datastore = useDatastores().data?.find(({ id }) => id === container?.datastore_id);
  const caveats = check.status === "Active" ? caveatsOf(check) : [];
  const trail = container
    ? [
        { label: "Checks", to: "/checks" },
        { label: datastore?.name ?? "Datastore", to: `/datastores/${container.datastore_id}` },
        { label: container.name, to: `/containers/${container.id}` },
      ]
    : [{ label: "Templates", to: "/templates" }];
  return (
    <Page
      title={ruleLabel(check.rule_type)}
      trail={trail}
      description={check.description}
      badges={
        <>
          {runsOnElements(check) && <ElementMark />}
          <CheckState check={check} />
          {check.inferred && <Badge color="gray">Inferred</Badge>}
        </>
      }
      actions={<Actions check={check} rule={rule} />}
    >
      {check.last_error && (
        <Alert color="orange" icon={<IconAlertTriangle />} title="The last scan could not run this check">
          <Text size="sm" className="wrap">
            {check.last_error}
          </Text>
          <Text size="sm" mt={4}>
            The data is untested until the cause is mended and it is scanned again.
          </Text>
        </Alert>
      )}
      {[...caveats.map((caveat) => caveat.explanation), ...check.warnings].map((warning) => (
        <Alert key={warning} color="yellow" icon={<IconAlertTriangle />} py="xs" className="wrap">
          {warning}
        </Alert>
      ))}
      <div className="with-aside">
        <Panel title="What it tests">
          <Definition check={check} rule={rule} />
        </Panel>
        <Panel title="Details">
          <FactList facts={details(check)} />
        </Panel>
      </div>
      <Tabs
        keepMounted={false}
        value={search.get("tab") === "history" ? "history" : "list"}
        onChange={(tab) => setSearch(tab === "history" ? { tab } : {}, { preventScrollReset: true })}
      >
        <Tabs.List mb="sm">
          <Tabs.Tab value="list">{container ? "Anomalies" : "Checks"}</Tabs.Tab>
          <Tabs.Tab value="history">History</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="list">
          {container ? (
            <AnomalyList scope={{ datastore: container.datastore_id, container: container.id }} check={check.id} />
          ) : (
            <CheckList template={check.id} />
          )}
        </Tabs.Panel>
        <Tabs.Panel value="history">
          <Panel flush>
            <History of="check" id={check.id} datastoreId={container?.datastore_id} />
          </Panel>
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}

function details(check: Check): Fact[] {
  const { template } = check;
  return [
    ["Id", check.id],
    ["Status", check.status],
    ["Last run", !check.is_template && <When time={check.last_asserted} />],
    ["Weight", !check.is_template && check.weight],
    ["Owner", check.owner?.name],
    ["Assigns to", check.default_anomaly_assignee?.name],
    [
      template?.template_locked ? "Locked template" : "Template",
      template && (
        <Anchor component={Link} to={`/templates/${template.id}`}>
          {template.description}
        </Anchor>
      ),
    ],
    ["Tags", check.global_tags.length > 0 && <Tags tags={check.global_tags} />],
    ["Created", <When time={check.created} />],
    ["Changed", check.last_updated && <When time={check.last_updated} />],
    ...Object.entries(check.additional_metadata ?? {}).map(([key, value]): Fact => [key, inputText(value)]),
  ];
}

function Actions({ check, rule }: { check: Check; rule: Rule }) {
  const access = useAccess();
  const navigate = useNavigate();
  const [downloading, setDownloading] = useState(false);
  const verbs = verbsFor(check, access);
  const isCheck = !check.is_template;
  // A variable's value is SQL, which takes more than reading.
  const mayDownload = access.can(variablesOf(check).length > 0 ? "Drafter" : "Viewer", check.container?.datastore_id);
  const copies = [
    isCheck && access.can("Drafter") && { label: "Copy to a new check", to: `/checks/new?copy=${check.id}` },
    access.is("Manager") && { label: "Copy to a new template", to: `/templates/new?copy=${check.id}` },
  ].filter((copy) => copy !== false);
  return (
    <>
      {!isCheck && !isArchived(check) && access.can("Drafter") && (
        <Button component={Link} to={newCheckPath({ template: check.id })}>
          Make a check
        </Button>
      )}
      {verbs.includes("edit") && (
        <Button component={Link} to={`${checkPath(check)}/edit`} variant="default">
          Edit
        </Button>
      )}
      <CheckActions
        verbs={verbs.filter((verb) => verb !== "tag" && (verb !== "delete" || isArchived(check)))}
        size={1}
        load={() => [check]}
        noun={isCheck ? "check" : "template"}
        onDone={(verb) => verb === "delete" && navigate(isCheck ? "/checks" : "/templates", { replace: true })}
      />
      {isCheck && rule.by_row && mayDownload && (
        <Button variant="default" onClick={() => setDownloading(true)}>
          Failing rows
        </Button>
      )}
      {downloading && <FailingRows check={check} onClose={() => setDownloading(false)} />}
      {copies.length > 0 && (
        <Menu>
          <Menu.Target>
            <ActionIcon variant="default" size="input-sm" aria-label="More actions">
              <IconDots size={16} />
            </ActionIcon>
          </Menu.Target>
          <Menu.Dropdown>
            {copies.map(({ label, to }) => (
              <Menu.Item key={to} component={Link} to={to}>
                {label}
              </Menu.Item>
            ))}
          </Menu.Dropdown>
        </Menu>
      )}
    </>
  );
}
