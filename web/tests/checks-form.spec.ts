import type { Page } from "@playwright/test";
import type { Schemas } from "../src/api/client";
import { newCheckPath } from "../src/checks/paths";
import { expect, expectAccessible, MARKUP, test } from "./harness";
import { BIG, button, createShop, input, pick, save, type Shop } from "./shop";

type Check = Schemas["Check"];

let shop: Shop;
test.beforeAll(async ({ server }) => {
  shop = await createShop(server, "Forms");
});

const form = (rule: string, fields?: string[], properties?: object) =>
  newCheckPath({ container: shop.orders, rule, fields, properties });
const elementMark = (page: Page) => page.getByRole("img", { name: "Check runs on each element individually." });
const panel = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

test("element context is a choice only for a rule with two modes on an array", async ({ page, open, server }) => {
  const toggle = page.getByRole("switch", { name: "Element context" });
  await open(form("positive", ["line_items.quantity"]));
  await expect(elementMark(page)).toBeVisible();
  await expect(toggle).toHaveCount(0);

  await pick(input(page, "Rule"), "Min Length");
  await pick(input(page, "Field"), "note");
  await expect(toggle).toHaveCount(0);
  await pick(input(page, "Field"), "tags");
  await expect(elementMark(page)).toHaveCount(0);
  await toggle.check();
  await elementMark(page).hover();
  await expect(page.getByRole("tooltip")).toHaveText("Check runs on each element individually.");

  await input(page, "Value").fill("2");
  await input(page, "Coverage").fill("99.9");
  const id = await save(page, "Save and activate");
  expect(await server.get(`/quality-checks/${id}`)).toMatchObject({
    status: "Active",
    coverage: 0.999,
    properties: { value: 2, is_element_context: true },
  });
  await expect(elementMark(page)).toBeVisible();
});

test("a list keeps outer spaces and warns of them, and a dry run shows what would fail", async ({
  page,
  open,
  server,
}) => {
  await open(form("expectedValues", ["status"], { list: ["open"] }));
  await input(page, "Expected values").fill("shipped ");
  await page.keyboard.press("Enter");
  await expect(page.getByText("One entry has leading or trailing spaces")).toBeVisible();
  await button(page, "Dry run").click();
  await expect(panel(page, "Dry run")).toContainText("60 tested, 30 failed");

  await button(page, "Trim the spaces").click();
  await expect(panel(page, "Dry run")).toContainText("The check has changed since this run");
  await button(page, "Dry run").click();
  await expect(page.locator("mark")).toHaveText([MARKUP]);

  await page.getByRole("switch", { name: "Custom anomaly description" }).check();
  await pick(input(page, "Message field"), "note");
  await button(page, "Dry run").click();
  await expect(panel(page, "Dry run").getByRole("listitem")).toHaveText(["Ask the warehouse"]);
  await expectAccessible(page);
  expect(await server.items(`/quality-checks?container=${shop.orders}&search=shipped`)).toEqual([]);

  await page.getByRole("link", { name: "Cancel" }).click();
  await button(page.getByRole("dialog", { name: "Leave without saving?" }), "Cancel").click();
  const id = await save(page, "Save as draft");
  expect(await server.get(`/quality-checks/${id}`)).toMatchObject({
    properties: { list: ["open", "shipped"] },
    anomaly_message_field: "note",
  });
});

test("a big integer keeps its digits through saving and editing", async ({ page, open }) => {
  await open(form("expectedValues", ["serial"], { list: [BIG] }));
  await save(page, "Save and activate");
  await page.getByRole("link", { name: "Edit" }).click();
  await input(page, "Expected values").fill("many");
  await page.keyboard.press("Enter");
  await button(page, "Save").click();
  await expect(input(page, "Expected values")).toHaveAccessibleDescription(/“many” is not a number/);

  await page.keyboard.press("Backspace");
  await page.keyboard.type("7\n");
  await button(page, "Dry run").click();
  await expect(panel(page, "Dry run")).toContainText("60 tested, 0 failed");
  await save(page, "Save");
  await expect(panel(page, "What it tests").locator("code")).toHaveText([BIG, "7"]);
});

test("the editor completes field names, and derived fields can be overridden", async ({
  page,
  open,
  server,
  refusals,
}) => {
  refusals.add(422);
  const fieldsOf = async (id: number) =>
    (await server.get<Check>(`/quality-checks/${id}`)).fields.map(({ name }) => name);
  const shown = panel(page, "Test").locator(".mantine-Pill-label");
  async function complete(typed: string, name: string): Promise<void> {
    await page.keyboard.type(typed);
    await expect(input(page, "Expression")).toContainText(typed);
    // The list of an earlier keystroke stays, disabled, until the new one is ready.
    const list = page.locator(".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)");
    await list.getByRole("option", { name }).click();
  }

  await open(form("satisfiesExpression"));
  await expect(button(page, "Save as draft")).toBeEnabled();
  await input(page, "Expression").click();
  await complete("gift", "gift wrap");
  await complete(" OR customer.cou", "customer.country");
  await page.keyboard.type(" = {{home}} ");
  await expect(input(page, "Expression")).toHaveText("`gift wrap` OR customer.country = {{home}}");
  await expect(shown).toHaveText(["gift wrap", "customer.country"]);
  await page.getByLabel("Value of {{home}}").fill("'CA'");
  await button(page, "Dry run").click();
  await expect(panel(page, "Dry run")).toContainText("60 tested, 39 failed");

  await pick(input(page, "Fields"), "total");
  await page.keyboard.press("Escape");
  const id = await save(page, "Save as draft");
  expect(await fieldsOf(id)).toEqual(["gift wrap", "customer.country", "total"]);

  await page.getByRole("link", { name: "Edit" }).click();
  await button(page, "Re-derive").click();
  await input(page, "Expression").fill("paid > 0 ");
  await expect(shown).toHaveText(["paid"]);
  await save(page, "Save as draft");
  expect(await fieldsOf(id)).toEqual(["paid"]);
});

test("a refusal is shown at the input that caused it", async ({ page, open, refusals }) => {
  refusals.add(422).add(409);
  const other = await shop.check("matchesPattern", ["note"], { pattern: "^O" });
  const [field, pattern, filter] = [input(page, "Field"), input(page, "Pattern"), input(page, "Filter")];
  await open(form("matchesPattern", ["total"]));
  await button(page, "Save and activate").click();
  await expect(pattern).toHaveAccessibleDescription(/This is required/);
  await expect(pattern).toBeFocused();

  await pattern.fill("(");
  await expect(field).toHaveAccessibleDescription(/'total' is of type Integral/);
  await pick(field, "note");
  await button(page, "Save and activate").click();
  await expect(pattern).toHaveAttribute("aria-invalid", "true");
  await expect(pattern).toBeFocused();

  await pattern.fill("time");
  await filter.fill("totl > 0 ");
  await expect(filter).toHaveAccessibleDescription(/unknown column `totl`; the nearest is `total`/);
  await expectAccessible(page);

  await filter.clear();
  await button(page, "Save and activate").click();
  await expect(field).toHaveAccessibleDescription(/The check overlaps/);
  await expect(page.getByRole("link", { name: `Open check ${other}` })).toHaveAttribute("href", `/ui/checks/${other}`);
});

test("a locked template sets the test of its checks", async ({ page, open, server }) => {
  await open("/templates/new");
  await pick(input(page, "Rule"), "Max Value");
  await input(page, "Value").fill("1000");
  await input(page, "Description").fill(`Capped ${MARKUP}`);
  await page.getByRole("switch", { name: "Locked" }).check();
  const template = await save(page, "Save");

  await page.getByRole("link", { name: "Make a check" }).click();
  await expect(page.getByRole("note")).toContainText(`Capped ${MARKUP}`);
  await expect(input(page, "Value")).toBeDisabled();
  await pick(input(page, "Container"), "Forms / orders.jsonl");
  await expect(button(page, "Save as draft")).toBeEnabled();
  await pick(input(page, "Field"), "paid");
  const id = await save(page, "Save and activate");

  await open("/templates?search=Capped");
  await expect(page.getByRole("row", { name: MARKUP })).toContainText("Locked");
  await expectAccessible(page);
  await page.getByRole("link", { name: "Max Value" }).click();
  await page.getByRole("link", { name: "Edit" }).click();
  await input(page, "Value").fill("500");
  await save(page, "Save");
  await expect(page.getByRole("region", { name: "What it tests" })).toContainText("<field> is at most 500");
  await expect(page.getByRole("row", { name: "orders.jsonl" })).toContainText("paid");
  expect(await server.get(`/quality-checks/${id}`)).toMatchObject({
    template: { id: template },
    properties: { value: 500 },
  });
});
