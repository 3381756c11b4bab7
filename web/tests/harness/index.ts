/** Every test fails on a console error, an uncaught exception, a dialog or a breach of the content security policy. */

import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Schemas } from "../../src/api/client";
import { Server, type Client } from "./server";

export { expect };
export { write, type Client, type Datastore, type Server } from "./server";

/** If any page took this for HTML, it would open a dialog or breach the policy, and its text would be gone. */
export const MARKUP = "<img src=x onerror=alert(1)>";

interface Fixtures {
  /** Statuses that the test provokes. Chromium logs each refused request as an error. */
  refusals: Set<number>;
  /** Opens a path below `/ui`, signed in as the Admin or as `user`. */
  open: (path: string, user?: Client) => Promise<void>;
}

interface WorkerFixtures {
  /** Tests share a server. Those of a file that sets this to a name of its own get a new one. */
  serverName: string;
  server: Server;
}

export const test = base.extend<Fixtures, WorkerFixtures>({
  serverName: ["shared", { scope: "worker", option: true }],
  server: [
    async ({ serverName }, use) => {
      const server = await Server.start(serverName);
      await use(server);
      await server.stop();
    },
    { scope: "worker", timeout: 200_000 },
  ],
  baseURL: ({ server }, use) => use(server.origin),
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  refusals: ({}, use) => use(new Set()),
  page: async ({ page, refusals }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
    page.on("dialog", (dialog) => {
      if (dialog.type() !== "beforeunload") faults.push(`A dialog opened: ${dialog.message()}`);
      void dialog.accept();
    });
    page.on("console", (message) => {
      const status = /^Failed to load resource: .* status of (\d+)/.exec(message.text())?.[1];
      if (message.type() === "error" && !refusals.has(Number(status)))
        faults.push(`${message.text()} (${message.location().url})`);
    });
    await page.addInitScript(() =>
      document.addEventListener("securitypolicyviolation", (event) =>
        console.error(`${event.violatedDirective} blocked ${event.blockedURI}`),
      ),
    );
    if (process.env.WEB_BUILD) await serveBuild(page, process.env.WEB_BUILD);
    await use(page);
    expect(faults).toEqual([]);
  },
  open: async ({ page, server }, use) => {
    let current: Client | undefined;
    await use(async (path, user = current ?? server) => {
      const link = user === current ? undefined : await user.post<Schemas["SignInLink"]>("/user-tokens/link");
      current = user;
      if (link) await page.goto("about:blank");
      await page.goto(`/ui${path}${link?.path.slice("/ui/".length) ?? ""}`);
      await expect(page.getByRole("button", { name: "Account" })).toBeVisible();
    });
  },
});

/** Puts another build in place of the embedded one, under the server's own policy, which spares compiling the binary. */
async function serveBuild(page: Page, folder: string): Promise<void> {
  await page.route("**/ui/**", async (route) => {
    const path = new URL(route.request().url()).pathname.slice("/ui/".length);
    if (path.startsWith("assets/")) return route.fulfill({ path: join(folder, path) });
    const response = await route.fetch();
    const nonce = /nonce="(\w+)"/.exec(await response.text())?.[1] ?? "";
    const headers = {
      "content-type": "text/html",
      "content-security-policy": response.headers()["content-security-policy"]!,
    };
    await route.fulfill({
      headers,
      body: readFileSync(join(folder, "index.html"), "utf8").replace("STYLE_NONCE", nonce),
    });
  });
}

/** Waits until the page has loaded, and fails on axe's serious and critical findings. */
export async function expectAccessible(page: Page): Promise<void> {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  // Text that is fading in has less contrast than it will have.
  await page.waitForFunction(() => document.getAnimations().every((it) => !(it instanceof CSSTransition)));
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(
    serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`)),
  ).toEqual([]);
}

/** Picks an option of a select. */
export async function choose(page: Page, label: string, option: string | RegExp): Promise<void> {
  await page.getByRole("combobox", { name: label, exact: true }).click();
  await page.getByRole("option", { name: option }).click();
}
