import { execFileSync } from "node:child_process";
import { symlinkSync, truncateSync } from "node:fs";
import { z } from "zod";
import { formatDiagnostic, loadLayers, saveLayer } from "../../src/engine/index.ts";
import { describe, expect, test } from "../support/test.ts";

const schema = z.object({
	name: z.string().optional(),
	level: z.enum(["low", "high"]).default("low"),
	port: z.number().min(1).optional(),
	tags: z.array(z.string()).default([]),
	servers: z.record(z.string(), z.object({ url: z.string().optional(), tls: z.boolean().optional() })).optional(),
});

function loadFiles(tempHome, files, options = {}) {
	const layers = Object.entries(files).map(([name, content]) => ({
		name,
		file: content === undefined ? tempHome.resolvePath(`${name}.json`) : tempHome.writeFile(`${name}.json`, content),
	}));
	const loaded = loadLayers({ schema, layers, ...options });
	return {
		...loaded,
		messages: loaded.diagnostics.map((found) => formatDiagnostic(found).replace(`${tempHome.project}/`, "")),
	};
}

describe("merging", () => {
	test("objects merge by key, lists and scalars replace, and each value keeps its line and what it hides", ({
		tempHome,
	}) => {
		const { value, explain } = loadFiles(tempHome, {
			low: { name: "one", tags: ["a"], servers: { x: { url: "u" } } },
			high: { tags: [], name: "two", servers: { x: { tls: true } } },
		});
		expect(value).toEqual({ name: "two", level: "low", tags: [], servers: { x: { url: "u", tls: true } } });
		expect(explain(["name"])).toMatchObject([
			{
				value: "two",
				source: { layer: "high", file: tempHome.resolvePath("high.json"), line: 3, column: 11 },
				hides: [{ value: "one", layer: "low", line: 2 }],
			},
		]);
	});

	test("null goes back to the default, for a value and for a group", ({ tempHome }) => {
		const { value } = loadFiles(tempHome, {
			low: { level: "high", name: "n", servers: { x: { url: "u" }, y: { url: "v" } } },
			mid: { level: null, name: null, servers: { x: null, y: null } },
			top: { servers: { y: { tls: false } } },
		});
		expect(value).toEqual({ level: "low", tags: [], servers: { y: { tls: false } } });
	});

	test("a list that adds up loses only its bad item", ({ tempHome }) => {
		const { value, messages } = loadFiles(tempHome, { low: { tags: ["a", "b"] }, high: '{"tags":["", "b",5,"c"]}' });
		expect(value.tags).toEqual(["a", "b"]);
		expect(messages).toEqual(["high.json:1:18 tags: Expected text in quotes, but found 5."]);
		expect(
			loadFiles(tempHome, { low: undefined, high: undefined }, { addsUp: ([key]) => key === "tags" }).value.tags,
		).toEqual(["a", "b", "c"]);
	});

	test("transforms run once, and a required key that no layer sets is named", ({ tempHome }) => {
		const counted = z.object({
			size: z
				.string()
				.transform((text) => text.length)
				.default(1),
		});
		expect(loadFiles(tempHome, {}, { schema: counted })).toMatchObject({ value: { size: 1 }, messages: [] });
		const own = z.object({ size: z.string().transform((text) => text.length), token: z.string() });
		expect(loadFiles(tempHome, { a: { size: "four" }, b: { token: "t" } }, { schema: own }).value).toEqual({
			size: 4,
			token: "t",
		});
		expect(loadFiles(tempHome, { a: undefined }, { schema: own }).messages).toEqual([
			"token: No layer sets this, and it has no default.",
		]);
	});

	test("__proto__ and constructor are keys like any other, with and without comments", ({ tempHome }) => {
		for (const lead of ["", "// note\n"]) {
			const text = `${lead}{"__proto__":{"name":"x"},"servers":{"constructor":{"url":"c"}}}`;
			const { value, diagnostics } = loadFiles(tempHome, { a: text, b: { servers: { toString: { url: "t" } } } });
			expect(value.name).toBeUndefined();
			expect(Object.keys(value.servers)).toEqual(["constructor", "toString"]);
			expect(diagnostics).toMatchObject([{ code: "unknown-key", key: "__proto__" }]);
			expect({}.name).toBeUndefined();
		}
	});
});

describe("reading", () => {
	const clean = '{\n\t"name": "Zoë 東京",\n\t"level": "high"\n}\n';
	const utf16 = Buffer.from(`\ufeff${clean}`, "utf16le");
	test.for(
		Object.entries({
			comments: '// a\n{ /* b */ "name": "Zoë 東京", // c\n"level": "high" }',
			"a trailing comma": '{"name":"Zoë 東京","level":"high",}',
			"a BOM": `\ufeff${clean}`,
			"UTF-16LE": utf16,
			"UTF-16BE": Buffer.from(utf16).swap16(),
			CRLF: clean.replaceAll("\n", "\r\n"),
			"CR alone": clean.replaceAll("\n", "\r"),
			"spaces and capitals": '{" Name ":"  Zoë 東京 ","LEVEL":" High"}',
			"a duplicate key": '{"name":"x","level":"high","name":"Zoë 東京"}',
		}),
	)("a file with %s loads like a clean one", ([, content], { tempHome }) => {
		const { value, messages } = loadFiles(tempHome, { a: content });
		expect([value, messages]).toEqual([{ name: "Zoë 東京", level: "high", tags: [] }, []]);
	});

	test.for(["", " \n", "// nothing\n", "\ufeff", '{"name":""}'])("%j sets nothing", (content, { tempHome }) => {
		const { value, messages } = loadFiles(tempHome, { low: { name: "kept" }, a: content });
		expect([value.name, messages]).toEqual(["kept", []]);
	});

	test("a bad value drops alone, and the layer below shows through", ({ tempHome }) => {
		const { value, messages } = loadFiles(tempHome, {
			low: { level: "high" },
			a: '{\r\n "level": "hihg",\r\n "port": 0, "name": "n", "nmae": "sk-secret"\r\n}',
		});
		expect(value).toMatchObject({ level: "high", name: "n" });
		expect(messages).toEqual([
			'a.json:2:11 level: "hihg" is not allowed. Did you mean "high"?',
			"a.json:3:10 port: Too small: expected number to be >=1",
			'a.json:3:26 nmae: Unknown key. Did you mean "name"?',
		]);
	});

	test.for([
		['{"name":"sk-secret",,}', "1:21: A key in double quotes is expected here."],
		['{"name":"sk-secret"\n"port":1}', "2:1: A comma is missing."],
		['{"name":"sk-secret"', "1:20: A closing brace is missing."],
		["{'name':1}", "1:2: This is not JSON. Put keys and text in double quotes, or write true, false or null."],
		["{“name”:1}", "1:2: Curly quotes are not JSON. Use straight double quotes."],
		['{\u00a0"name":1}', "1:2: This is a non-breaking or invisible space. Use a plain one."],
		['{"name":"C:\\Work"}', "1:9: A backslash in a string must be doubled."],
		["[]", "1:1: The file must contain one object: { … }."],
		[Buffer.from('{"name":"Zoë"}', "latin1"), "1:12: The file is not UTF-8 or UTF-16. Save it as UTF-8."],
		[
			Buffer.from('{"name":"x"}', "utf16le"),
			"1:2: The file looks like UTF-16 without a byte order mark. Save it as UTF-8.",
		],
	])("%j drops that file alone, with the cause and none of its text", ([content, message], { tempHome }) => {
		const { value, messages, layers } = loadFiles(tempHome, { low: { port: 2 }, a: content });
		expect([value.port, messages, layers.at(-1).state]).toEqual([2, [`a.json:${message}`], "broken"]);
	});

	test("control characters are spelled out", ({ tempHome }) => {
		expect(loadFiles(tempHome, { a: { level: "\u009b2J\u001b[0m", "\u001b]0;x": 1 } }).messages.join()).not.toMatch(
			/\p{Cc}/u,
		);
	});

	test("lint warns about duplicate and oddly spelled keys", ({ tempHome }) => {
		expect(loadFiles(tempHome, { a: '{"name":"a",\n"name":"b","Port":1}' }, { lint: true }).messages).toEqual([
			"a.json:1:2 name: This key is repeated on line 2, and the last one wins.",
			'a.json:2:12 Port: This is read as "port".',
		]);
	});
});

describe("limits", () => {
	const createNestedJson = (depth) => `{"name":"]]\\"]", /* ] */ "x":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`;
	test("64 levels load and 65 do not, whatever strings and comments hold", ({ tempHome }) => {
		expect(loadFiles(tempHome, { a: createNestedJson(64) }).diagnostics.map(({ code }) => code)).toEqual([
			"unknown-key",
		]);
		expect(loadFiles(tempHome, { a: createNestedJson(65) }).diagnostics.map(({ code }) => code)).toEqual(["too-deep"]);
		expect(loadFiles(tempHome, { a: { name: "[".repeat(100) } }).messages).toEqual([]);
	});

	test("what is no regular file of at most 16 MiB is refused, and the rest loads", ({ tempHome }) => {
		truncateSync(tempHome.writeFile("big.json", ""), 16 * 1024 * 1024 + 1);
		tempHome.mkdir("folder.json");
		execFileSync("mkfifo", [tempHome.resolvePath("pipe.json")]);
		symlinkSync("nowhere", tempHome.resolvePath("dangling.json"));
		symlinkSync("loop.json", tempHome.resolvePath("loop.json"));
		const { messages, value } = loadFiles(tempHome, {
			big: undefined,
			folder: undefined,
			pipe: undefined,
			dangling: undefined,
			loop: undefined,
			good: { port: 1 },
		});
		expect(value.port).toBe(1);
		expect(messages).toEqual([
			"big.json: The file is larger than 16 MiB.",
			"folder.json: This is a directory, not a regular file.",
			"pipe.json: This is a pipe or device, not a regular file.",
			"dangling.json: This is a dangling or circular link.",
			"loop.json: This is a dangling or circular link.",
		]);
	});
});

describe("$import", () => {
	test("each file is a layer just below its importer, and is loaded once", ({ tempHome }) => {
		tempHome.writeFile("shared/one.jsonc", '{"$import":"package.json","name":"one","port":1} // shared');
		tempHome.writeFile("shared/package.json", { name: "deep", level: "high" });
		const { value, layers, explain } = loadFiles(tempHome, {
			low: { port: 9 },
			a: { $import: ["shared/../low.json", "shared/one.jsonc"], name: "a" },
		});
		expect(value).toMatchObject({ name: "a", port: 1, level: "high" });
		expect(layers.map(({ file, state }) => `${file?.slice(tempHome.project.length + 1)} ${state}`).slice(1)).toEqual([
			"low.json loaded",
			"low.json skipped",
			"shared/package.json loaded",
			"shared/one.jsonc loaded",
			"a.json loaded",
		]);
		expect(explain(["name"])[0].hides.map(({ value }) => value)).toEqual(["one", "deep"]);
	});

	test("a cycle, a missing file and a script are diagnostics, and nothing is executed", ({ tempHome }) => {
		tempHome.writeFile("b.json", '{"$import":"a.json","port":1}');
		tempHome.writeFile("run.js", `require("fs").writeFileSync(${JSON.stringify(tempHome.resolvePath("ran"))}, "")`);
		const { value, messages } = loadFiles(tempHome, { a: '{"$import":["b.json","gone.json","run.js",3]}' });
		expect(value.port).toBe(1);
		expect(messages).toEqual([
			'b.json:1:12 $import: "a.json" forms an import cycle.',
			'a.json:1:22 $import: "gone.json" does not exist.',
			'a.json:1:34 $import: "run.js" is not a .json or .jsonc file.',
			"a.json:1:43 $import: Expected a path, but found 3.",
		]);
		expect(tempHome.hasFile("ran")).toBe(false);
	});

	test("the 65th import is refused once", ({ tempHome }) => {
		const names = Array.from({ length: 70 }, (_, index) => tempHome.writeFile(`i${index}.json`, { port: index + 1 }));
		const { value, diagnostics } = loadFiles(tempHome, { a: { $import: names } });
		expect([value.port, diagnostics.map(({ code }) => code)]).toEqual([64, ["too-many-imports"]]);
	});
});

test("saveLayer refuses a bad value or key, whatever else is wrong in the file", async ({ tempHome }) => {
	const file = tempHome.writeFile("a.json", '{"port":"bad"}');
	const saveValueAtPath = (path, value) => saveLayer({ schema, file, edits: [{ path, value }] });
	expect(await saveValueAtPath(["level"], "mid")).toMatchObject({ ok: false, problem: { code: "invalid-value" } });
	expect(await saveValueAtPath(["no", "such"], 1)).toMatchObject({ ok: false, problem: { code: "unknown-key" } });
	expect(await saveValueAtPath(["level"], "high")).toEqual({ ok: true, changed: true });
	expect(tempHome.readFile(file)).toBe('{"port":"bad", "level": "high"}');
});
