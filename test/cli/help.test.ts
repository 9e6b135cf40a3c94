import { spawnSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { delimiter } from "node:path";
import { COMMON_OPTIONS } from "../../src/cli/command.ts";
import { loadAllCommands } from "../../src/cli/command-table.ts";
import { parseOptions } from "../../src/command-options.ts";
import { CLI } from "../support/temp-home.ts";
import { describe, expect, test } from "../support/test.ts";

describe("help", () => {
	test("each command has its own, with its options and examples that parse", async ({ tempHome }) => {
		const programHelp = tempHome.runCli("--help").stdout;
		for (const [name, { options = {}, examples, arity }] of await loadAllCommands()) {
			const { status, stdout } = tempHome.runCli([name, "--help"]);
			expect([status, stdout]).toEqual([0, expect.stringContaining(`Examples:\n  pi-layers ${name}`)]);
			expect(programHelp).toContain(`\n  ${name} `);
			for (const option of Object.keys(options)) expect(stdout).toContain(`\n  --${option} `);
			for (const example of examples) {
				const words = example.replace(/ [>|] .*/, "").match(/"[^"]*"|'[^']*'|\S+/g);
				const argumentCount = parseOptions(words, { ...options, ...COMMON_OPTIONS }).positionals.length - 1;
				expect([example, argumentCount >= arity[0] && argumentCount <= arity[1]]).toEqual([example, true]);
			}
		}
		expect(tempHome.runCli("help set")).toEqual(tempHome.runCli("set model -h"));
	});

	test("an option may precede the command, and an unknown command gets a suggestion", ({ tempHome }) => {
		tempHome.runCli("--folder set model p/a");
		expect(tempHome.runCli("--mode plan which").stdout).toBe("p/a\n");
		for (const args of ["explian", "help explian", "explian get"]) {
			expect(tempHome.runCli(args)).toMatchObject({ status: 2, stderr: expect.stringContaining('mean "explain"?') });
		}
	});
});

test("explain shows defaults and absent files only with --all, and --json always has them", ({ tempHome }) => {
	tempHome.runCli("set model p/a");
	expect(tempHome.runCli("explain").stdout).toBe(`Model
  Plan   p/a  the fallback in ~/.pi/agent/per-folder-models.json:4
  Build  p/a  the fallback in ~/.pi/agent/per-folder-models.json:4

Settings
  model  p/a  ~/.pi/agent/per-folder-models.json:4

Layers, highest first
  ● fallback  ~/.pi/agent/per-folder-models.json [*]  loaded

explain --all also shows the defaults and the absent files.
`);
	expect(tempHome.runCli("explain --all").stdout).toMatch(/Defaults\n[\s\S]*defaultMode +plan[\s\S]*not found/);
	expect(tempHome.runCli("explain --json")).toEqual(tempHome.runCli("explain --json --all"));
});

describe("completion", () => {
	function writeSettings(tempHome) {
		tempHome.writeFile("agent/auth.json", { p: { key: "sk-secret" }, "p@acme": {}, "q@other": {} });
		tempHome.writeFile("agent/models.json", {
			providers: { local: { models: [{ id: "llama" }, { id: "llama:8b" }] } },
		});
		tempHome.writeFile("agent/plan-build-mode.json", {
			presets: { work: { plan: "p/a" }, "$(touch ran)": {}, "two words": {} },
			blockModels: ["r"],
		});
	}

	test.for([
		["ex", ["explain"]],
		["get guard.unk", ["guard.unknown"]],
		["--cwd . get budget.", ["budget.session", "budget.day", "budget.month"]],
		["set accounts.", ["accounts.p", "accounts.q", "accounts.local"]],
		["set accounts.p ", ["acme"]],
		["set --folder defaultMode ", ["plan", "build"]],
		["set modes ", ["true", "false"]],
		["set active ", ["work"]],
		["set presets.work.build ", ["p/a", "local/llama"]],
		["add allow", ["allowModels"]],
		["add allowModels p", ["p", "p/a"]],
		["remove blockModels ", ["r"]],
		["set nope ", []],
		["set modes true ", []],
		["which --mode ", ["plan", "build"]],
		["undo --s", ["--skip"]],
		["completion z", ["zsh"]],
	])("of %j", ([line, expected], { tempHome }) => {
		writeSettings(tempHome);
		const { stdout } = tempHome.runCli(["complete", "--", ...line.split(" ")]);
		expect(stdout.split("\n").map((candidate) => candidate.split("\t")[0])).toEqual([...expected, ":4", ""]);
	});

	// The stub stands for the one function that the script takes from bash-completion.
	const BASH_SCRIPT = `source <(pi-layers completion bash)
		_get_comp_words_by_ref() { words=(pi-layers set active ""); cur=""; }
		$(complete -p pi-layers | sed 's/.*-F \\([^ ]*\\).*/\\1/') 2>/dev/null; echo "\${COMPREPLY[@]}"`;

	test.for([
		["bash", BASH_SCRIPT],
		["fish", 'pi-layers completion fish | source; complete --do-complete "pi-layers set active "'],
	])("works in %s, and runs nothing that a file names", ([shell, script], { tempHome, skip }) => {
		writeSettings(tempHome);
		chmodSync(tempHome.writeFile("~/bin/pi-layers", `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`), 0o755);
		const env = { ...tempHome.env, PATH: tempHome.resolvePath("~/bin") + delimiter + tempHome.env.PATH };
		const { stdout, error } = spawnSync(shell, ["-c", script], { cwd: tempHome.project, env, encoding: "utf8" });
		skip(error?.code === "ENOENT", `${shell} is not installed`);
		expect([stdout.trim(), tempHome.hasFile("ran")]).toEqual(["work", false]);
	});
});
