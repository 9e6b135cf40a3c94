import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, readdirSync, symlinkSync } from "node:fs";
import { CLI } from "../support/temp-home.ts";
import { expect, test } from "../support/test.ts";

const FILE = ".pi/plan-build-mode.json";
const SAVE = ["set", "showPlanTitle", "true", "--project"];
const listProjectFiles = (tempHome) => [
	readdirSync(tempHome.project, { recursive: true }).sort(),
	tempHome.takeSnapshot(tempHome.project),
];

test.for([
	["a read-only file", (tempHome) => chmodSync(tempHome.writeFile(FILE, "{}"), 0o444), "The file is read-only."],
	[
		"a read-only directory",
		(tempHome) => tempHome.writeFile(FILE, "{}") && chmodSync(tempHome.resolvePath(".pi"), 0o555),
		"Its directory is read-only.",
	],
	["a directory at the file's path", (tempHome) => tempHome.mkdir(FILE), "This is a directory, not a regular file."],
	[
		"a pipe at the file's path",
		(tempHome) => tempHome.mkdir(".pi") && execFileSync("mkfifo", [tempHome.resolvePath(FILE)]),
		"This is a pipe or device, not a regular file.",
	],
	[
		"a dangling link",
		(tempHome) => tempHome.mkdir(".pi") && symlinkSync("gone.json", tempHome.resolvePath(FILE)),
		"This is a dangling or circular link.",
	],
	[
		"a looping link",
		(tempHome) => tempHome.mkdir(".pi") && symlinkSync("plan-build-mode.json", tempHome.resolvePath(FILE)),
		"This is a dangling or circular link.",
	],
	[
		"a file at the directory's path",
		(tempHome) => tempHome.writeFile(".pi", ""),
		"The file cannot be written: a component of its path is not a directory.",
	],
	[
		"a file that is not UTF-8",
		(tempHome) => tempHome.writeFile(FILE, Buffer.from("{} // é", "latin1")),
		"The file is not UTF-8 or UTF-16. Save it as UTF-8.",
	],
])("%s gets a clear message, and nothing changes", ([, prepare, message], { tempHome }) => {
	tempHome.trustProject();
	prepare(tempHome);
	const before = listProjectFiles(tempHome);
	const { status, stdout, stderr } = tempHome.runCli(SAVE);
	expect([status, stdout, stderr.replace(/:1:\d+/, "")]).toEqual([1, "", `Not saved. ${FILE}: ${message}\n`]);
	expect(listProjectFiles(tempHome)).toEqual(before);
	chmodSync(tempHome.resolvePath(".pi"), 0o755);
});

test("a write that runs out of space part-way leaves the old file", ({ tempHome }) => {
	tempHome.writeFile(FILE, `// ${"padding ".repeat(1000)}\n{}`);
	// A size limit cuts a write short just as a full disk does, but it sends a signal too.
	const preload = tempHome.writeFile("~/quiet.cjs", 'process.on("SIGXFSZ", () => {});');
	const before = listProjectFiles(tempHome);
	const options = { cwd: tempHome.project, env: tempHome.env, encoding: "utf8" };
	const { status, stderr } = spawnSync(
		"sh",
		["-c", 'ulimit -f 4; exec "$@"', "sh", process.execPath, "--require", preload, CLI, ...SAVE],
		options,
	);
	expect([status, stderr]).toEqual([
		1,
		`Not saved. ${FILE}: The file cannot be written: the system allows no file that large.\n`,
	]);
	expect(listProjectFiles(tempHome)).toEqual(before);
});

const MIB = 1024 * 1024;

test.for([
	["17 MiB", () => `{"a":"${"x".repeat(17 * MIB)}"}`, "larger than 16 MiB"],
	["16 MiB of open brackets", () => "[".repeat(16 * MIB), "nested more than 64 levels"],
	["16 MiB of nested objects", () => '{"a":'.repeat(3 * MIB), "nested more than 64 levels"],
	[
		"nesting behind a comment and a long string",
		() => `/**/{"a":"${"\\n".repeat(6 * MIB)}","b":${"[".repeat(MIB)}`,
		"nested more than 64 levels",
	],
	["16 MiB of stray commas", () => `{${",".repeat(16 * MIB - 2)}}`, "is expected here"],
	["one entry that never ends", () => `{"a":{${'"":"",'.repeat(2 * MIB)}`, "is expected here"],
	["an unclosed comment, over and over", () => `{${"/*a".repeat(5 * MIB)}`, "A comment is not closed"],
	["a million imports", () => JSON.stringify({ $import: Array(1e6).fill("same.json") }), "at most 64 files"],
])(
	"a file of %s is refused under a cap on memory and time, and the rest loads",
	([, content, message], { tempHome }) => {
		tempHome.writeFile("agent/pi-plan-build.json", { defaultMode: "build" });
		tempHome.trustProject();
		tempHome.writeFile(".pi/same.json", "{}");
		tempHome.writeFile(FILE, content());
		const options = { cwd: tempHome.project, env: tempHome.env, encoding: "utf8", timeout: 20_000 };
		const { stdout, stderr } = spawnSync(
			process.execPath,
			["--max-old-space-size=256", CLI, "get", "defaultMode"],
			options,
		);
		expect([stdout, stderr.split("\n")]).toEqual(["build\n", [expect.stringContaining(message), ""]]);
	},
);
