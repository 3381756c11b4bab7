import type { Schemas } from "../api/client";
import type { Check } from "./queries";

interface Words {
  /** Takes the place of "Passing". */
  label: string;
  explanation: string;
}

/** The gravest first. */
const CAVEATS: Record<Schemas["Caveat"], Words> = {
  no_rows: {
    label: "No rows tested",
    explanation:
      "No row was tested, so nothing could fail. See whether there is data, and whether any filter is right.",
  },
  missing_field: {
    label: "Field missing",
    explanation:
      "A file lacks a field that this check reads. It counts as NULL there, which most rules pass. A full scan's warnings name the file.",
  },
  partial: {
    label: "Passing in part",
    explanation: "The last scan read only part of the data. A scan without limits tests the rest.",
  },
};

/** What a check's result does not speak for. */
export function caveatsOf({ caveats }: Check): Words[] {
  return (Object.keys(CAVEATS) as Schemas["Caveat"][]).filter((it) => caveats.includes(it)).map((it) => CAVEATS[it]);
}
