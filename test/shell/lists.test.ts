import { expect, test } from "vitest";
import { analyzeCommand, findBlockedEntry } from "../../src/shell/judge.ts";

const analyzeWithAllowList = (command, ...allowCommands) =>
	analyzeCommand(command, { allowCommands, blockCommands: [] });

test.each([
	["npm test", "read"],
	["CI=1 npm  'test' -- --watch=false | tail", "read"],
	["timeout 9 bash -c 'npm test'", "read"],
	["find . -exec npm test {} \\;", "read"],
	["git fetch origin", "read"],
	["npm tests", "unknown"],
	["./npm test", "unknown"],
	["npm test; make", "unknown"],
	["PATH=. npm test", "unknown"],
	["npm test > f", "write"],
	["npm test && rm x", "write"],
	["npm test $(rm x)", "write"],
	["git push", "write"],
])("with `npm test` and `git fetch` allowed, %s is %s", (command, verdict) => {
	expect(analyzeWithAllowList(command, "npm test", " git  fetch ").verdict).toBe(verdict);
});

test("an empty entry matches nothing", () => {
	expect(analyzeWithAllowList("rm x", "", " ").verdict).toBe("write");
	expect(analyzeCommand("ls", { allowCommands: [], blockCommands: [""] }).verdict).toBe("read");
});

test.each([
	["cat f", "cat"],
	["/bin/cat f", "cat"],
	["sudo env cat f", "cat"],
	["ls | xargs cat", "cat"],
	["echo $(sh -c 'cat f')", "cat"],
	["rm x; cat f", "cat"],
	["git -C a log -1", "git log"],
	["npx eslint@9 .", "eslint"],
	["python -m unittest", "unittest"],
])("%s is blocked by %s, even where it is also allowed", (command, entry) => {
	expect(analyzeCommand(command, { allowCommands: [entry, "sudo", "npx"], blockCommands: [entry] })).toEqual({
		verdict: "write",
		reason: `\`${entry}\` is in guard.blockCommands`,
		suggestedEntries: [],
		outputs: [],
		truncatedOutputs: [],
	});
});

const BLOCK_ENTRIES = ["git push --force", "npm  publish", "deploy"];

test.each([
	["git push origin main --force", "git push --force"],
	["touch a && cd b && git -C c push --force", "git push --force"],
	["flag=--force; git push $flag", "git push --force"],
	["for action in pack publish; do npm $action; done", "npm  publish"],
	["run='npm publish'; $run", "npm  publish"],
	["echo publish | xargs npm", "npm  publish"],
	["ssh host 'cd app && npm publish'", "npm  publish"],
	["docker exec api sh -c 'npm publish'", "npm  publish"],
	[`python -c "import os; os.system('npm publish')"`, "npm  publish"],
	["./with-env.sh deploy", "deploy"],
	["npm publish\n)", "npm  publish"],
	["git push origin main", undefined],
	["git push --force-with-lease", undefined],
	["git commit -m 'npm publish'; echo deploy; rg deploy", undefined],
	["cat > notes <<E\nnpm publish\nE", undefined],
	['echo publish; npm view "$name"; $PYTHON a.py', undefined],
])("in %j, the blocked entry is %s", (command, entry) => {
	expect(findBlockedEntry(command, BLOCK_ENTRIES)).toBe(entry);
});

test("a command over the limits on length or depth is still matched against the block list", () => {
	const commands = [`cat > f <<E\n${"line\n".repeat(50_000)}E\nnpm publish`, `${"env ".repeat(100)}npm publish`];
	expect(commands.map((command) => findBlockedEntry(command, BLOCK_ENTRIES))).toEqual(["npm  publish", "npm  publish"]);
});

test("the block list matches whole leading words only", () => {
	const lists = { allowCommands: [], blockCommands: ["cat", "git log"] };
	expect(analyzeCommand("echo cat; zcat f; git show log", lists).verdict).toBe("read");
});

test.each([
	["npm test -- -t x", ["npm test"]],
	["npm run lint && cargo test --all && npm run lint", ["npm run lint", "cargo test"]],
	["PYTHONPATH=. timeout 9 python scripts/a.py 1", ["python scripts/a.py"]],
	["make", ["make"]],
	["make check V=1", ["make check"]],
	["python -m pytest -x", ["python -m pytest"]],
	["npx vitest run", ["npx vitest"]],
	["uv run pytest -q", ["uv run pytest"]],
	["bash ci.sh", ["bash ci.sh"]],
	[".venv/bin/python a.py", [".venv/bin/python a.py"]],
	["docker exec api ./check", ["docker exec api ./check"]],
	["python -c 'import app'", []],
	["./python -c 'import app'", []],
	["python", []],
	["cat a | bash", []],
	["npx tsx", []],
	["npx $tool", []],
	["python 'a b.py'", []],
	["npm test; $x", []],
	["npm test; (", []],
	["npm test; rm x", []],
	["ls", []],
])("%s suggests %j", (command, suggestedEntries) => {
	expect(analyzeCommand(command).suggestedEntries).toEqual(suggestedEntries);
});

test.each([
	["tsc --noEmit -p .", "tsc --noEmit", "tsc --noEmit --init"],
	["pip install --dry-run x", "pip install --dry-run", "pip install x"],
	["python manage.py migrate --plan", "python manage.py migrate --plan", "python manage.py migrate"],
	["ruff check --output-format=concise --show-fixes .", "ruff check", "ruff check --fix"],
	["eslint --fix-dry-run -c packages/a/eslint.config.mjs src", "eslint", "eslint --fix src"],
	["make", "make", "make install"],
	["npx vitest run", "npx vitest", "npx vitest -u"],
	["rtk npm test", "rtk npm test", "rtk npm test -- --updateSnapshot"],
	["uv run black --check .", "uv run black --check .", "uv run black ."],
	["wrap git status", "wrap git", "wrap git commit"],
	["./env.sh git status", "./env.sh", "./env.sh rm x"],
	["ssh host git branch", "ssh host git branch", "ssh host git branch -D x"],
])("%s suggests `%s`, which does not allow %s", (command, entry, write) => {
	expect(analyzeCommand(command).suggestedEntries).toEqual([entry]);
	expect(analyzeWithAllowList(command, entry).verdict).toBe("read");
	expect(analyzeWithAllowList(write, entry)).toMatchObject({
		verdict: expect.not.stringMatching("read"),
		suggestedEntries: [],
	});
});

test("an entry that names a write or a whole family still allows it, but a saved `rtk git` does not", () => {
	const verdicts = [
		["make install", "make install"],
		["git commit", "git"],
		["bash -c 'rm x'", "bash"],
		["rtk git commit", "rtk git"],
	];
	expect(verdicts.map(([command, entry]) => analyzeWithAllowList(command, entry).verdict)).toEqual([
		"read",
		"read",
		"read",
		"write",
	]);
});
