import { PathRules } from "../../src/settings/layers/discover/path-rules.ts";
import { matchRegistryKeys } from "../../src/settings/layers/discover/registry.ts";
import { expect, test } from "../support/test.ts";

const windows = new PathRules("win32", "C:\\Users\\Zoë");
const macos = new PathRules("darwin", "/Users/zoë");
const linux = new PathRules("linux", "/home/zoë");

const matches = (paths, directories, key) =>
	matchRegistryKeys([key], {
		pathRules: paths,
		directories,
		mainDirectories: [],
		plainKeyDirectories: directories,
	}).some(({ limitsOnly }) => !limitsOnly);

test.for([
	["C:\\Users\\Zoë\\app", true],
	["c:\\users\\zoë\\APP\\", true],
	["C:/Users/Zoë/app/", true],
	["~\\app", true],
	["~/app/src", true],
	["C:\\Users\\**", true],
	["c:/**", true],
	["C:\\Users", false],
	["D:\\Users\\Zoë\\app", false],
	["C:\\Users\\Zoë\\app2", false],
	["app", false],
])("on Windows, %s matches C:\\Users\\Zoë\\app\\src: %s", ([key, wanted]) => {
	expect(matches(windows, ["C:\\Users\\Zoë\\app", "C:\\Users\\Zoë\\app\\src"], key)).toBe(wanted);
});

test("a network share is a folder like any other", () => {
	const directories = ["\\\\server\\share\\app"];
	expect(
		["//SERVER/share/app", "\\\\server\\share\\**", "\\\\server\\other\\app"].map((key) =>
			matches(windows, directories, key),
		),
	).toEqual([true, true, false]);
});

test("macOS ignores letter case and how an accent is composed; Linux minds the case", () => {
	expect(matches(macos, ["/Users/zoë/Café".normalize("NFD")], "~/café")).toBe(true);
	expect(matches(linux, ["/home/zoë/Café"], "~/café")).toBe(false);
	expect(matches(linux, ["/home/zoë/odd "], "~/odd ")).toBe(true);
});

test("a folder contains what is under it, and nothing beside it or on another drive", () => {
	const inside = ["c:\\APP\\a.md", "C:\\app\\..a", "C:\\app2\\a.md", "C:\\app\\..\\a.md", "D:\\app\\a.md"];
	expect(inside.map((path) => windows.contains("C:\\app", path))).toEqual([true, true, false, false, false]);
	expect([
		windows.abbreviateHome("c:\\users\\Zoë\\a"),
		macos.abbreviateHome("/Users/zoë2"),
		linux.abbreviateHome("*"),
	]).toEqual(["~\\a", "/Users/zoë2", "*"]);
});
