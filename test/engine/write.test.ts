import { chmodSync, chownSync, lstatSync, readdirSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { editFile, rewriteFile } from "../../src/engine/write.ts";
import { expect, test } from "../support/test.ts";

const applyChangesToFile = (file, changes) =>
	editFile(file, () => Object.entries(changes).map(([key, value]) => ({ path: key.split("."), value })));

test.for([
	[
		"one value in a commented file with four spaces and inline lists",
		'// top\n{\n    "a": 1, // one\n    /* b */ "b": ["x",  "y"]\n}\n',
		{ a: 2 },
		'// top\n{\n    "a": 2, // one\n    /* b */ "b": ["x",  "y"]\n}\n',
	],
	[
		"a new key, with tabs and CRLF",
		'{\r\n\t"a": 1 // one\r\n}',
		{ "b.c": true },
		'{\r\n\t"a": 1, // one\r\n\t"b": {\r\n\t\t"c": true\r\n\t}\r\n}',
	],
	["a new key on one line", '{ "a": 1 }', { b: ["x"] }, '{ "a": 1, "b": ["x"] }'],
	["a new key after a trailing comma", '{\n  "a": 1,\n}', { b: 2 }, '{\n  "a": 1,\n  "b": 2,\n}'],
	["a new key in an empty object", "{}\n", { a: 1 }, '{\n  "a": 1\n}\n'],
	["a new key in a file of comments", "// mine", { a: 1 }, '// mine\n{\n  "a": 1\n}\n'],
	["the only key, before a trailing comma", '{"a":1,}', { a: undefined }, "{}"],
	["the last key", '{\n  "a": 1,\n  "b": 2\n}', { b: undefined }, '{\n  "a": 1\n}'],
	[
		"a key with comments around it",
		'{\n  // above\n  "a": 1, // beside\n  "b": 2\n}',
		{ a: undefined },
		'{\n  // above\n  // beside\n  "b": 2\n}',
	],
	["a group's last key", '{\n  "g": { "a": 1 },\n  "b": 2\n}', { "g.a": undefined }, '{\n  "b": 2\n}'],
	["the duplicate that is in force", '{"a":1,"a":2}', { a: 3 }, '{"a":1,"a":3}'],
	["every duplicate, on removal", '{"a":1,"b":0,"a":2}', { a: undefined }, '{"b":0}'],
	["a list that grows", '{"l": [\n  "x" // why\n]}', { l: ["x", "y"] }, '{"l": [\n  "x", // why\n  "y"\n]}'],
	["a file with a BOM", '\ufeff{"a":1}', { a: 2 }, '\ufeff{"a":2}'],
	["a UTF-16 file, which becomes UTF-8", Buffer.from('\ufeff{"a":"é","b":1}', "utf16le"), { b: 2 }, '{"a":"é","b":2}'],
	["a key named __proto__", "{ }", { "__proto__.a": 1 }, '{\n  "__proto__": {\n    "a": 1\n  }\n }'],
])("a save changes only %s", async ([, before, changes, after], { tempHome }) => {
	const file = tempHome.writeFile("a.json", before);
	expect(await applyChangesToFile(file, changes)).toEqual({ ok: true, changed: true });
	expect(tempHome.readFile(file)).toBe(after);
	expect(readdirSync(tempHome.project).sort()).toEqual([".git", "a.json"]);
});

test("a save that changes nothing writes nothing, not even a folder", async ({ tempHome }) => {
	const file = tempHome.writeFile("a.json", '{"a": [1], /* c */}');
	const { ino, mtimeMs } = statSync(file);
	expect(await applyChangesToFile(file, { a: [1], "gone.key": undefined })).toEqual({ ok: true, changed: false });
	expect(statSync(file)).toMatchObject({ ino, mtimeMs });
	expect(await applyChangesToFile(tempHome.resolvePath("new/a.json"), { a: undefined })).toEqual({
		ok: true,
		changed: false,
	});
	expect(tempHome.hasFile("new")).toBe(false);
});

test("a link to a link in a read-only folder: both stay, and the last target keeps its permissions", async ({
	tempHome,
}) => {
	const target = tempHome.writeFile("real/a.json", '{"a":1}');
	chmodSync(target, 0o662);
	symlinkSync(target, `${tempHome.mkdir("store")}/a.json`);
	symlinkSync("store/a.json", tempHome.resolvePath("a.json"));
	chmodSync(tempHome.resolvePath("store"), 0o555);
	expect(await applyChangesToFile(tempHome.resolvePath("a.json"), { a: 2 })).toMatchObject({ ok: true });
	chmodSync(tempHome.resolvePath("store"), 0o755);
	expect(["a.json", "store/a.json"].map((link) => lstatSync(tempHome.resolvePath(link)).isSymbolicLink())).toEqual([
		true,
		true,
	]);
	expect([tempHome.readFile(target), statSync(target).mode & 0o777]).toEqual(['{"a":2}', 0o662]);
});

test("saves from one process do not lose each other", async ({ tempHome }) => {
	const keys = Array.from({ length: 20 }, (_, index) => `k${index}`);
	await Promise.all(keys.map((key) => applyChangesToFile(tempHome.resolvePath("new/a.json"), { [key]: 1 })));
	expect(Object.keys(tempHome.readJson("new/a.json")).sort()).toEqual(keys.sort());
});

test.for([
	["replace", (text) => text.replace("{", '{"stalled":1,'), { stalled: 1, modes: false, showPlanTitle: true }],
	["delete", (text) => (text.includes("showPlanTitle") ? text : null), { modes: false, showPlanTitle: true }],
])(
	"a writer that stalls and loses its lock does not %s the other's save",
	async ([, rewrite, result], { tempHome }) => {
		const file = tempHome.writeFile("agent/pi-plan-build.json", { modes: false });
		let other;
		const saved = await rewriteFile(file, (text) => {
			if (!other) {
				// The lock looks as it would after nine seconds without a sign of life.
				const past = new Date(Date.now() - 9000);
				utimesSync(`${file}.lock`, past, past);
				other = tempHome.runCli("set showPlanTitle true");
			}
			return rewrite(text);
		});
		expect([saved.ok, other.status, tempHome.readJson(file)]).toEqual([true, 0, result]);
		expect(readdirSync(tempHome.agentDir)).toEqual(["pi-plan-build.json"]);
	},
);

const NOBODY_UID = 65534;

test("a rename that is refused for a moment is tried again", async ({ tempHome }) => {
	const file = tempHome.writeFile("locked/a.json", "{}");
	const directory = tempHome.resolvePath("locked");
	// Permissions refuse root nothing.
	const isRoot = process.geteuid?.() === 0;
	if (isRoot) {
		for (const path of [tempHome.home, tempHome.project, directory, file]) chownSync(path, NOBODY_UID, -1);
		process.seteuid(NOBODY_UID);
	}
	const saved = await rewriteFile(file, () => {
		chmodSync(directory, 0o555);
		setTimeout(() => chmodSync(directory, 0o755), 300);
		return '{"a":1}';
	}).finally(() => isRoot && process.seteuid(0));
	expect([saved, tempHome.readFile(file)]).toEqual([{ ok: true, changed: true }, '{"a":1}']);
});
