import { expect, test } from "vitest";
import { classifyCommand } from "../../src/shell/index.ts";
import { COMMAND_SETS, loadCommands } from "./commands.ts";

/** Commands whose label the rules cannot prove, so the expected verdict is `unknown`. */
const EXPECTED_UNKNOWN = [
	'python -c "import numpy; print(numpy.__version__)"',
	"npm pack --dry-run",
	"time -o t ls",
	"python3 -c \"import zipfile; zipfile.ZipFile('a.zip').extract('x')\"",
	"python3 -c \"import sqlite3; sqlite3.connect('a.db').execute('drop table t')\"",
	'python -c "help(str.split)"',
	"python -m django --version",
	"source /opt/miniconda3/bin/activate testbed && pip list",
	"go list -mod=mod ./...",
	"uv tree",
	"docker exec api cat /etc/hosts",
	"source /opt/miniconda3/bin/activate && conda activate testbed && which python",
	"npm publish --dry-run --ignore-scripts",
	"./node_modules/.bin/eslint src",
	"sqlite3 a.db < schema.sql",
];

test.each(COMMAND_SETS)("the model-labelled commands in %s get their labels", (setName) => {
	const commands = loadCommands(setName);
	const mismatches = commands
		.map(({ command, label }) => ({ command, label, ...classifyCommand(command) }))
		.filter(({ command, label, verdict }) => verdict !== (EXPECTED_UNKNOWN.includes(command) ? "unknown" : label));
	expect(commands.length).toBeGreaterThan(150);
	expect(mismatches).toEqual([]);
});
