import type { Access } from "../session/permissions";
import { isArchived, type Check } from "./queries";

export type Verb = "edit" | "activate" | "draft" | "tag" | "archive" | "delete";

/** What the user may do with a check as it is now. */
export function verbsFor(check: Check, { can, is }: Access): Verb[] {
  const datastoreId = check.container?.datastore_id;
  const author = check.is_template ? is("Manager") : can("Author", datastoreId);
  const drafter = !check.is_template && can("Drafter", datastoreId);
  const editable = !isArchived(check) && (author || (drafter && check.status === "Draft"));
  const allowed: Record<Verb, boolean> = {
    edit: editable,
    activate: author && check.status !== "Active",
    draft: drafter && (isArchived(check) || (author && check.status === "Active")),
    tag: editable,
    archive: author && !isArchived(check),
    delete: author,
  };
  return (Object.keys(allowed) as Verb[]).filter((verb) => allowed[verb]);
}
