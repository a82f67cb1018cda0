import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { build } from "vite";
import { launch, serve } from "./support.js";

const root = join(import.meta.dirname, "../../demo");

test("the demo", async (t) => {
  await build({ root, logLevel: "error" });
  const { url, requested } = await serve(t, root);
  const browser = await launch(t);

  for (const [name, viewport] of Object.entries({ wide: { width: 1280, height: 760 }, narrow: { width: 375, height: 720 } })) {
    await t.test(name, async () => {
      const page = await browser.newPage({ viewport });
      const errors = [];
      page.on("pageerror", (error) => errors.push(error));
      const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
      const prints = (text) => shows(".xterm-rows > div", text);
      const click = (name) => page.getByRole("button", { name, exact: true }).click();
      const guestFetched = () => requested.some((path) => path.endsWith(".zst"));
      requested.length = 0;
      await page.goto(`${url}dist/`);
      await shows("#diff", "Nothing has changed");

      await page.keyboard.type("head -n 1 REA\t\n");
      await prints(/^# tides/);
      await page.keyboard.type("for i in 6; do\necho $((i * 7))x; done\n");
      await prints(/^42x/);

      await click("Loop for ever");
      await prints(/^500000 turns/);
      await page.keyboard.press("Control+c");
      await shows("#status", "Status 130");

      await page.keyboard.type("echo hello > '<b>$(x)'\n");
      await click("<b>$(x)");
      await prints(/^hello/);
      await page.keyboard.type("rm '<b>'*\n");
      await page.getByRole("button", { name: "<b>" }).waitFor({ state: "detached" });

      assert.equal(guestFetched(), false);
      await click("Report");
      await prints(/2\s+north-pier\s+4.71 WARNING/);
      assert.equal(guestFetched(), true);

      await click("Edit files");
      await shows("#diff .added", '"warn_above": 4.6');
      await shows("#files li", "report.txtcreated");

      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), viewport.width);
      assert.deepEqual(errors, []);
      if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
      await page.close();
    });
  }
});
