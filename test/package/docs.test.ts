import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { CLI, ROOT } from "../support/temp-home.ts";
import { expect, test } from "../support/test.ts";

const PAGES = [
	"README.md",
	...readdirSync(join(ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];
const readPage = (page) => readFileSync(join(ROOT, page), "utf8");
const listCodeBlocks = (page) => [...readPage(page).matchAll(/^```(jsonc|console|js)\n([\s\S]*?)^```$/gm)];

// A page's examples run in order, in one temporary home. A jsonc block is the file that its first line names, a console block is a
// transcript, and a js block prints what its comments say.
test.for(PAGES.filter((page) => listCodeBlocks(page).length > 0))(
	"the examples in %s run as shown",
	(page, { tempHome }) => {
		symlinkSync(ROOT, `${tempHome.mkdir("node_modules")}/pi-layers`);
		symlinkSync(join(ROOT, "node_modules/zod"), tempHome.resolvePath("node_modules/zod"));
		for (const [, kind, text] of listCodeBlocks(page)) {
			if (kind === "jsonc") {
				const file = tempHome.writeFile(/^\/\/ (\S+)/.exec(text)[1], text);
				expect(tempHome.runCli(["check", "--strict", file]).status, text).toBe(text.includes("has a mistake") ? 1 : 0);
			} else if (kind === "js") {
				const stdout = [...text.matchAll(/prints: (.*\n)/g)].map(([, line]) => line).join("");
				expect(tempHome.runCli([], { program: tempHome.writeFile("example.mjs", text) })).toEqual({
					status: 0,
					stdout,
					stderr: "",
				});
			} else {
				const transcript = [...text.matchAll(/^\$ pi-layers (.*)/gm)].map(([line, args]) => {
					const options = { cwd: tempHome.project, env: tempHome.env, encoding: "utf8" };
					const { stdout, stderr } = spawnSync("sh", ["-c", `"$0" "$1" ${args}`, process.execPath, CLI], options);
					return `${line}\n${stdout}${stderr}`;
				});
				expect(transcript.join("")).toBe(text);
			}
		}
	},
);

test("every link leads to a page, and to a heading on it", () => {
	const broken = PAGES.flatMap((page) =>
		[...readPage(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, path, anchor]) => {
			const target = path ? join(dirname(page), path) : page;
			const listHeadings = () =>
				[...readPage(target).matchAll(/^#+ (.*)/gm)].map(([, title]) => title.toLowerCase().replaceAll(" ", "-"));
			return existsSync(join(ROOT, target)) && (!anchor || listHeadings().includes(anchor)) ? [] : `${page} ${link}`;
		}),
	);
	expect(broken).toEqual([]);
});

test("the changelog has a heading for this version, in the form that Pi reads", () => {
	expect(readPage("CHANGELOG.md")).toContain(`\n## [${JSON.parse(readPage("package.json")).version}]`);
});
