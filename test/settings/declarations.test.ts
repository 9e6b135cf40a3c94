import { execFileSync } from "node:child_process";
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { ROOT } from "../support/temp-home.ts";
import { expect, test } from "../support/test.ts";
import { MENU, PROJECT } from "./support.ts";

const DECLARATIONS = "~/copy/src/settings/schema/settings.ts";

/** Builds a copy of the package in which the guard has a new flag, and there is a new group with a list. */
function buildWithNewSettings(tempHome) {
	for (const name of ["src", "scripts", "config-schemas", "docs/settings.md", "package.json"]) {
		cpSync(join(ROOT, name), tempHome.resolvePath(`~/copy/${name}`), { recursive: true });
	}
	symlinkSync(join(ROOT, "node_modules"), tempHome.resolvePath("~/copy/node_modules"));
	const loud = 'loud: withDefault(flag, true, { description: "A new flag." }),';
	const hosts = 'hosts: optional(list, { merge: "add", project: "may", description: "A new list." })';
	const source = tempHome
		.readFile(DECLARATIONS)
		.replace("const guard = z.object({", `$& ${loud}`)
		.replace(
			"entrySchema = z.object({",
			`$& net: declareSetting(z.object({ ${hosts} }), { home: "presets", description: "" }),`,
		);
	tempHome.writeFile(DECLARATIONS, source);
	for (const args of [["scripts/build.mjs", "--no-types"], ["scripts/generate/run.ts"]]) {
		execFileSync(process.execPath, args, { cwd: tempHome.resolvePath("~/copy"), stdio: "pipe" });
	}
}

test("a new nested flag and a new list need one declaration each, and no other edit", ({ tempHome }) => {
	buildWithNewSettings(tempHome);
	const cli = (args) => {
		const { stdout, stderr } = tempHome.runCli(args, { program: tempHome.resolvePath("~/copy/dist/cli.cjs") });
		return (stdout + stderr).trim();
	};

	expect(cli("get guard.loud")).toBe("true");
	expect(cli("set guard.loud false")).toBe(
		"Saved guard.loud to ~/.pi/agent/pi-plan-build.json.\n  guard.loud: not set → false",
	);
	cli("set guard.loud true --folder");
	expect([cli("get guard.loud"), tempHome.readJson(MENU)]).toEqual(["true", { guard: { loud: false } }]);
	expect(cli("get guard.lod")).toBe('"guard.lod" is not a setting. Did you mean "guard.loud"?');

	// The declaration says nothing about projects, so a project may not set it.
	tempHome.writeFile(tempHome.registry, { [tempHome.project]: { trustProject: true, guard: { loud: true } } });
	tempHome.writeFile(PROJECT, { guard: { loud: false }, net: { hosts: ["theirs"] } });
	expect(cli("get guard.loud")).toMatch(/^true\n.* guard\.loud: A project can/);

	tempHome.writeFile(PROJECT, { net: { hosts: ["theirs"] } });
	expect(cli("add net.hosts mine")).toMatch(/^Added "mine" to net.hosts in ~\/.pi\/agent\/plan-build-mode.json/);
	expect(JSON.parse(cli("get net.hosts"))).toEqual(["mine", "theirs"]);

	const isValid = new Ajv({ strictTypes: false }).compile(JSON.parse(cli("schema")));
	const files = [{ guard: { loud: false }, net: { hosts: ["a"] } }, { guard: { loud: 1 } }, { net: { hosts: "a" } }];
	expect(files.map((file) => isValid(file))).toEqual([true, false, false]);
	expect(tempHome.readFile("~/copy/docs/settings.md").match(/^.*A new .*$/gm)).toEqual([
		"| `net.hosts` | a list |  | A new list. Lists add up. |",
		"| `guard.loud` | `true`, `false` | `true` | A new flag. A project cannot set it. |",
	]);
});
