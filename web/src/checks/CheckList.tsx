import { Anchor, Badge, Button, Group, Stack, Table, Text } from "@mantine/core";
import { IconChecklist, IconPlus } from "@tabler/icons-react";
import { memo } from "react";
import { Link } from "react-router";
import { allPages } from "../api/client";
import { onlyId, useFilters } from "../lists/filters";
import { ListPanel } from "../lists/ListPanel";
import { useDatastoresInView } from "../lists/lookups";
import { SelectionBar, SelectPage, SelectRow, useSelection } from "../lists/selection";
import { useAccess } from "../session/permissions";
import { count } from "../shared/format";
import { Page } from "../shared/layout";
import type { Scope } from "../shared/scope";
import { Empty } from "../shared/states";
import { Tags } from "../shared/tags";
import { When } from "../shared/When";
import { CheckActions } from "./CheckActions";
import { CHECK_KEYS, CheckFilters } from "./CheckFilters";
import { CheckState, ElementMark, runsOnElements } from "./marks";
import { checkPath, newCheckPath } from "./paths";
import { listChecks, useChecks, type Check } from "./queries";
import { ruleLabel } from "./rules";
import { verbsFor, type Verb } from "./verbs";

/** A bulk call names each check, so all that match have to be read first. */
const MOST_AT_ONCE = 5000;
const BULK_VERBS: Verb[] = ["activate", "draft", "tag", "archive", "delete"];

export function ChecksPage() {
  return (
    <Page title="Checks">
      <CheckList />
    </Page>
  );
}

export function CheckList({ scope, template }: { scope?: Scope; template?: number }) {
  const access = useAccess();
  const fixed = { datastore: scope?.datastore, container: scope?.container, field: scope?.field?.id };
  const filters = useFilters(CHECK_KEYS, { ...fixed, template_id: template });
  const checks = useChecks({ ...filters.query, sort_created: ["desc"] }, filters.page);
  const datastores = useDatastoresInView(filters.query);
  const selection = useSelection(
    checks.data?.items.filter((check) => verbsFor(check, access).length > 0) ?? [],
    JSON.stringify([filters.query, filters.page, checks.isPlaceholderData]),
  );

  const newCheck = !template && datastores.some((id) => access.can("Drafter", id)) && (
    <Button
      component={Link}
      size="xs"
      leftSection={<IconPlus size={14} />}
      to={newCheckPath({
        datastore: onlyId(filters.query.datastore),
        container: onlyId(filters.query.container),
        fields: scope?.field && [scope.field.source_name],
      })}
    >
      New check
    </Button>
  );
  const nothingYet = (
    <Empty title="No checks yet" icon={IconChecklist}>
      {template
        ? "The checks that are made from this template will be listed here."
        : newCheck
          ? "A profile infers checks from the data. Or write your own, with New check."
          : "Checks appear here once someone profiles the data, or writes one."}
    </Empty>
  );

  return (
    <Stack gap="sm">
      <Group gap="xs" align="start" justify="space-between">
        <CheckFilters filters={filters} />
        {newCheck}
      </Group>
      <ListPanel
        label="Checks"
        query={checks}
        filters={filters}
        empty={nothingYet}
        bar={(total) => (
          <SelectionBar
            selection={selection}
            total={total}
            noun={["check", "checks"]}
            offersAll={total <= MOST_AT_ONCE && datastores.every((id) => access.can("Author", id))}
          >
            <CheckActions
              compact
              verbs={selection.isAll ? BULK_VERBS : selection.rows.flatMap((check) => verbsFor(check, access))}
              size={selection.isAll ? total : selection.rows.length}
              load={() => (selection.isAll ? allPages((paging) => listChecks(filters.query, paging)) : selection.rows)}
              onDone={() => selection.choose([])}
            />
          </SelectionBar>
        )}
        head={
          <>
            <SelectPage selection={selection} />
            <Table.Th w={110}>State</Table.Th>
            <Table.Th>Check</Table.Th>
            <Table.Th className="minor">{scope?.container ? "Fields" : "Container and fields"}</Table.Th>
            <Table.Th className="minor" ta="right">
              Open anomalies
            </Table.Th>
            <Table.Th className="minor">Last run</Table.Th>
          </>
        }
        cells={(check) => (
          <>
            <SelectRow selection={selection} row={check} label={`check ${check.id}`} />
            <Cells check={check} showsContainer={!scope?.container} />
          </>
        )}
      />
    </Stack>
  );
}

interface CellsProps {
  check: Check;
  showsContainer: boolean;
}

/** Drawn once, and not again with each row that is selected. */
const Cells = memo(function Cells({ check, showsContainer }: CellsProps) {
  const { container, active_anomaly_count: open } = check;
  return (
    <>
      <Table.Td>
        <CheckState check={check} />
      </Table.Td>
      <Table.Td w="45%">
        <Group gap={6}>
          <Anchor component={Link} to={checkPath(check)} fw={600}>
            {ruleLabel(check.rule_type)}
          </Anchor>
          {runsOnElements(check) && <ElementMark />}
          {check.inferred && (
            <Badge color="gray" fw={500}>
              Inferred
            </Badge>
          )}
          <Tags tags={check.global_tags} />
        </Group>
        <Text size="sm" c="dimmed" lineClamp={2} className="wrap">
          {check.description}
        </Text>
        {check.last_error && (
          <Text size="sm" c="orange" lineClamp={2} className="wrap">
            {check.last_error}
          </Text>
        )}
      </Table.Td>
      <Table.Td className="wrap minor" miw={150}>
        {showsContainer && container && (
          <Anchor component={Link} to={`/containers/${container.id}`} c="inherit">
            {container.name}
          </Anchor>
        )}
        <Text size="sm" c={showsContainer ? "dimmed" : undefined} lineClamp={2}>
          {check.fields.map((field) => field.display_name ?? field.name).join(", ")}
        </Text>
      </Table.Td>
      <Table.Td className="minor" ta="right" c="dimmed">
        {open > 0 ? (
          <Anchor component={Link} to={`/anomalies?container=${container?.id}&quality_check=${check.id}`} fw={600}>
            {count(open)}
          </Anchor>
        ) : (
          0
        )}
      </Table.Td>
      <Table.Td className="minor" c="dimmed">
        <When time={check.last_asserted} />
      </Table.Td>
    </>
  );
});
