/** The small signs that say what a check is and how it fares. */

import { Badge, Code, Text, ThemeIcon, Tooltip } from "@mantine/core";
import { IconBracketsContain } from "@tabler/icons-react";
import { caveatsOf } from "./caveats";
import type { JsonObject } from "./exact";
import type { Check } from "./queries";
import { ELEMENT_CONTEXT } from "./rules";

/** Only an Active check has a result, since scans do not keep that of the others up to date. */
export function CheckState({ check }: { check: Check }) {
  if (check.status === "Draft") return <Badge color="violet">Draft</Badge>;
  if (check.status !== "Active") return <Badge color="gray">{check.status}</Badge>;
  if (check.is_template)
    return (
      <Badge color={check.template_locked ? "blue" : "gray"}>{check.template_locked ? "Locked" : "Unlocked"}</Badge>
    );
  if (check.last_error) return <Badge color="orange">Could not run</Badge>;
  if (check.is_passing == null) return <Badge color="gray">Not scanned</Badge>;
  if (!check.is_passing) return <Badge color="red">Failing</Badge>;
  const [caveat] = caveatsOf(check);
  return caveat ? <Badge color="yellow">{caveat.label}</Badge> : <Badge color="green">Passing</Badge>;
}

const EACH_ELEMENT = "Check runs on each element individually.";

export function ElementMark() {
  return (
    <Tooltip label={EACH_ELEMENT}>
      <ThemeIcon size={20} variant="light" role="img" aria-label={EACH_ELEMENT} tabIndex={0}>
        <IconBracketsContain size={15} />
      </ThemeIcon>
    </Tooltip>
  );
}

export function runsOnElements(check: Pick<Check, "properties" | "fields">): boolean {
  const onArray = check.fields.length === 0 || check.fields.some((field) => field.type === "Array");
  return onArray && (check.properties as JsonObject)[ELEMENT_CONTEXT] === true;
}

/** The text of a rule's documentation, whose only markup is code in backticks. */
export function Prose({ text }: { text: string }) {
  return text.split("`").map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <Code key={index} fz="0.92em" px={3} py={0}>
        {part}
      </Code>
    ),
  );
}

/** A text in which it shows if it is empty, or has spaces around it. */
export function ExactText({ text }: { text: string }) {
  const faint = (shown: string) =>
    shown && (
      <Text span inherit c="dimmed">
        {shown}
      </Text>
    );
  if (text === "") return faint('""');
  const start = text.length - text.trimStart().length;
  const end = Math.max(text.trimEnd().length, start);
  return (
    <>
      {faint("␣".repeat(start))}
      {text.slice(start, end)}
      {faint("␣".repeat(text.length - end))}
    </>
  );
}
