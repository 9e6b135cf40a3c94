import { expect, test } from "vitest";
import { analyzeCommand } from "../../src/shell/judge.ts";

const isWritable = (path) => /^(\/scratch|specs|~\/notes)\//.test(path);

test.each([
	["echo a > /scratch/a", "read", ["/scratch/a"]],
	["cat >> 'specs/a b.md' <<E\ntext\nE", "read", ["specs/a b.md"]],
	["ls &> ~/notes/a", "read", ["~/notes/a"]],
	["cd src && ls > /scratch/a", "read", ["/scratch/a"]],
	["npm test > specs/log 2>&1", "unknown", ["specs/log"]],
	["ls > /scratch/a > b", "write", []],
	["rm x > /scratch/a", "write", []],
	["ls > /scratch/$name", "write", []],
	["ls > /scratch/*", "write", []],
	["ls > /scratch/{a,../b}", "write", []],
	["ls > '~/notes/a'", "write", []],
	["HOME=/etc; ls > ~/notes/a", "write", []],
	["cd src && ls > specs/a", "write", []],
	["for n in 1 2; do ls > specs/a; pushd src; done", "write", []],
	["env -C src sh -c 'ls > specs/a'", "write", []],
	["docker exec api sh -c 'ls > /scratch/a'", "write", []],
])("where some directories are writable, %j is %s", (command, verdict, outputs) => {
	expect(analyzeCommand(command, { isWritable })).toMatchObject({ verdict, outputs });
});

test.each([
	["/bin/zsh", "ls $=flags", "unknown"],
	["/bin/zsh", "echo ${x:-*(e:x:)}", "unknown"],
	["/bin/zsh", "READNULLCMD=./x; < a", "unknown"],
	["/bin/zsh", 'grep "path=" "$f" | wc -l', "read"],
	["/usr/bin/fish", "echo 'a\\'; touch x; echo \\''", "write"],
	["/usr/bin/fish", "echo 'a\\' '; touch x #'", "unknown"],
	["/usr/bin/fish", "git log | head", "read"],
	["C:\\Git\\bin\\bash.exe", 'ls "$(pwd)"', "read"],
])("in %s, %s is %s", (shell, command, verdict) => {
	expect(analyzeCommand(command, { shell }).verdict).toBe(verdict);
});

test("a name that is an alias or a function is unknown until it is allowed, and a write stays a write", () => {
	const redefinedNames = ["ls", "git"];
	expect(analyzeCommand("pwd && ls -l", { redefinedNames })).toEqual({
		verdict: "unknown",
		reason: "`ls` is defined by Pi's shellCommandPrefix",
		suggestedEntries: ["ls"],
		outputs: [],
		truncatedOutputs: [],
	});
	const verdicts = ["ls", "/bin/ls", "git log", "git commit"].map(
		(command) => analyzeCommand(command, { redefinedNames, allowCommands: ["ls", "git"] }).verdict,
	);
	expect(verdicts).toEqual(["read", "read", "read", "write"]);
});

test("a target counts as truncated if any redirect to it does not append", () => {
	const command = "./a >> specs/a; ./b &>> specs/b; ./c >> specs/c; ./c 2> specs/c; ./d <> specs/d";
	expect(analyzeCommand(command, { isWritable }).truncatedOutputs).toEqual(["specs/c", "specs/d"]);
});
