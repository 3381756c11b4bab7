import type { Page } from "@playwright/test";
import type { Schemas } from "../src/api/client";
import { expect, expectAccessible, MARKUP, test, type Client } from "./harness";
import { BIG, button, createShop, downloaded, filterBy, input, pick, type Shop } from "./shop";

let shop: Shop;
let author: Client;
let checks: Record<"status" | "quantity" | "tags" | "name" | "email" | "shape", number>;
test.beforeAll(async ({ server }) => {
  shop = await createShop(server, `Anomalies ${MARKUP}`);
  author = await server.user("Author", shop.id, `Author ${MARKUP}`);
  checks = {
    status: await shop.check("expectedValues", ["status"], { list: ["open", "shipped"] }),
    quantity: await shop.check("positive", ["line_items.quantity"]),
    tags: await shop.check("expectedValues", ["tags"], { list: ["gift"] }),
    name: await shop.check("notNull", ["customer.name"]),
    email: await shop.check("matchesPattern", ["customer.email"], { pattern: "org$" }, { filter: "order_id = 1" }),
    shape: await shop.check("maxValue", ["paid"], { value: 570 }, { coverage: 0.99 }),
  };
  // The other 55 orders, which fill more than a page.
  await shop.check("lessThan", ["total"], { value: 55 });
  await server.run("scan", shop.id);
});

async function pageOf(check: number): Promise<string> {
  const [anomaly] = await author.items<Schemas["Anomaly"]>(`/anomalies?quality_check=${check}&archived=include`);
  return `/anomalies/${anomaly!.id}`;
}

const rows = (page: Page) => page.getByRole("group", { name: "Anomalies" }).locator("tbody tr");
const records = (page: Page) => page.getByRole("region", { name: "Source records" });
const cell = (page: Page, column: string) =>
  records(page)
    .getByRole("row")
    .filter({ has: page.getByRole("rowheader", { name: column, exact: true }) })
    .getByRole("cell");

test("source records highlight only the offending cell or element, and show values exactly", async ({ page, open }) => {
  const marks = page.locator("mark");
  await open(await pageOf(checks.status));
  await expect(marks).toHaveText([MARKUP]);
  await expect(cell(page, "serial")).toHaveText(BIG);
  await expect(cell(page, MARKUP)).toHaveText("x");
  await expectAccessible(page);
  expect(await downloaded(button(page, "Download CSV"))).toContain(`2,${BIG},2,${MARKUP}`);

  await open(await pageOf(checks.quantity));
  await expect(marks).toHaveText(["-1"]);
  await expect(cell(page, "line_items")).toContainText(/quantity: 1,.*quantity: -1,.*quantity: 1,/s);

  await open(await pageOf(checks.tags));
  await expect(marks).toHaveText(["spam"]);
  await expect(cell(page, "tags")).toContainText("12 more, spam, 9 more");

  await open(await pageOf(checks.name));
  await expect(marks).toHaveText(["null"]);
  await expect(cell(page, "customer").locator("mark")).toBeVisible();

  await open(await pageOf(checks.shape));
  await expect(marks).toHaveText(["579", "589", "599"]);
});

test("a difference marks the value that changed, or the status of a row with no partner", async ({
  page,
  open,
  server,
}) => {
  const { id, containers } = await server.datastore("Copies", {
    "copy.csv": "id,city,total\n1,Oslo,5\n2,Bern,7\n",
    "original.json": [{ id: 1, city: "Oslo", total: 6 }],
  });
  const properties = { ref_container_id: containers["original.json"], id_field_names: ["id"] };
  const check = { container_id: containers["copy.csv"], rule: "dataDiff", fields: ["city", "total"], properties };
  await server.post("/quality-checks", { ...check, description: "The same" });
  await server.run("scan", id);
  const [anomaly] = await server.items<Schemas["Anomaly"]>(`/anomalies?datastore=${id}`);
  await open(`/anomalies/${anomaly!.id}`);
  await expect(page.locator("mark")).toHaveText(["5", "removed"]);
});

test("a masked value is hidden until an Editor asks for it", async ({ page, open, server }) => {
  const fields = await server.get<Schemas["Field"][]>(`/containers/${shop.orders}/fields`);
  await server.call("PUT", `/fields/${fields.find(({ name }) => name === "customer.email")!.id}`, { status: "masked" });
  await open(await pageOf(checks.email), author);
  await expect(page.locator("mark")).toHaveText(["***"]);
  await expect(page.getByRole("main")).not.toContainText("example.com");
  await expect(button(page, "Show masked values")).toHaveCount(0);

  await open(await pageOf(checks.email), server);
  await button(page, "Show masked values").click();
  await expect(page.locator("mark")).toHaveText(["c1@example.com"]);
  await expect(page.getByRole("region", { name: "Failed check" })).toContainText("c1@example.com");
});

test("filters live in the URL, and triage reaches a selection or all that match", async ({ page, open }) => {
  const total = async (query: string) =>
    (await author.get<{ total: number }>(`/anomalies?datastore=${shop.id}&${query}`)).total;
  const dialog = page.getByRole("dialog");
  await open(`/anomalies?datastore=${shop.id}`, author);
  await expect(page.getByText("61 anomalies", { exact: true })).toBeVisible();

  await button(page, "Rule").focus();
  await page.keyboard.press("Enter");
  await page.getByLabel("Find in Rule").fill("less than");
  await expect(page.getByRole("option", { name: "Less Than", exact: true })).toHaveAttribute("data-combobox-selected");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  await expect(button(page, "Rule: Less Than")).toBeFocused();
  await expect(page.getByText("55 anomalies", { exact: true })).toBeVisible();
  await button(page, "2").click();
  await expect(page).toHaveURL(/&rule_type=lessThan&page=2$/);
  await page.reload();
  await expect(rows(page)).toHaveCount(5);

  await page.getByRole("checkbox", { name: "Select this page" }).check();
  await expectAccessible(page);
  await button(page, "Assign").click();
  await pick(input(dialog, "Assignees"), `Author ${MARKUP}`);
  await input(dialog, "Assignees").blur();
  await button(dialog, "Assign").click();
  await expect(rows(page).filter({ hasText: `Author ${MARKUP}` })).toHaveCount(5);
  await rows(page).first().getByRole("checkbox").check();
  await button(page, "Acknowledge").click();
  await expect(rows(page).first()).toContainText("Acknowledged");
  expect(await total("status=Acknowledged&rule_type=lessThan")).toBe(1);

  await rows(page).first().getByRole("checkbox").check();
  await button(page, "Select all 55 that match").click();
  await button(page, "Archive").click();
  await page.getByRole("menuitem", { name: "Discarded" }).click();
  await button(dialog, "Mark as Discarded").click();
  await expect(page.getByText("No anomalies match these filters")).toBeVisible();
  expect([await total("status=Discarded"), await total("")]).toEqual([55, 6]);

  await page.getByRole("search").getByText("Archived", { exact: true }).click();
  await filterBy(page, "Assignee", `Author ${MARKUP}`);
  await expect(page.getByText("5 anomalies", { exact: true })).toBeVisible();
});

test("an anomaly takes comments, tags and a status, and keeps their history", async ({ page, open }) => {
  await open(`/anomalies?datastore=${shop.id}&rule_type=expectedValues&sort_created=asc`, author);
  await rows(page).getByRole("link", { name: "has value '<img" }).click();
  await input(page, "Add a comment").fill(`Seen ${MARKUP}`);
  await button(page, "Comment").click();
  const comment = page.getByRole("article");
  await expect(comment).toContainText(`Seen ${MARKUP}`);
  await button(comment, "Edit").click();
  await input(comment, "Edit the comment").fill("Mended");
  await page.keyboard.press("Control+Enter");
  await expect(comment.getByRole("paragraph").last()).toHaveText("Mended");

  await input(page, "Tags").fill("upstream");
  await page.keyboard.press("Enter");
  await page.getByRole("tab", { name: "History" }).click();
  await expect(page.getByRole("tabpanel")).toContainText("upstream");
  await button(page, "Acknowledge").click();
  await expect(page.getByRole("tabpanel")).toContainText("Active → Acknowledged");

  await button(page, "Next anomaly").click();
  await expect(page.locator("mark")).toHaveText(["spam"]);
  await page
    .getByRole("navigation", { name: "Breadcrumbs" })
    .getByRole("link", { name: "Anomalies", exact: true })
    .click();
  await expect(rows(page)).toHaveText([/^Acknowledged.*upstream/, /^Active/]);

  await rows(page).first().getByRole("link", { name: "has value" }).click();
  await button(page, "Archive").click();
  await page.getByRole("menuitem", { name: "Delete for good" }).click();
  await button(page.getByRole("dialog"), "Delete").click();
  await expect(rows(page)).toHaveText([/^Active/]);
});

test("a Reporter reads anomalies, but is offered no rows and no change", async ({ page, open, server }) => {
  const main = page.getByRole("main");
  await open(`/anomalies?quality_check=${checks.quantity}`, await server.user("Reporter", shop.id));
  await expect(rows(page)).toHaveCount(1);
  await expect(main.getByRole("checkbox")).toHaveCount(0);
  await rows(page).getByRole("link", { name: "is not a positive number" }).click();
  await expect(records(page)).toContainText("You may not see the rows");
  await expect(main.getByRole("button", { name: /Acknowledge|Archive|Download|description|Comment/ })).toHaveCount(0);
  await expect(main.locator("input, textarea")).toHaveCount(0);
  await page.emulateMedia({ colorScheme: "dark" });
  await expectAccessible(page);
});
