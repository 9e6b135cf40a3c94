import { describe, expect, test } from "vitest";
import { splitNames } from "../../src/shell/core/text.ts";
import { classifyCommand } from "../../src/shell/index.ts";
import { RULE_TABLES } from "../../src/shell/rules/index.ts";

function testVerdicts(verdict, commands) {
	test.each(commands)(`${verdict}: %s`, (command) => {
		expect(classifyCommand(command).verdict).toBe(verdict);
	});
}

describe("commands that pattern matching misclassifies", () => {
	testVerdicts("read", ["git merge-base a b", "echo $((3 > 2))", "ls 2>/dev/null"]);
	testVerdicts("write", ["git mv a b", "python - <<'PY'\nopen('a', 'w').write('b')\nPY"]);
	testVerdicts("unknown", ["python - <<'PY'\nimport app\napp.main()\nPY"]);
});

describe("shell syntax", () => {
	testVerdicts("read", [
		"",
		"# rm x",
		"echo '$(rm x)'",
		"cat <<'E'\n$(rm x)\nE",
		"[[ a > b ]]",
		"ls >&2 2>&-",
		"f() { ls; }; f",
	]);
	testVerdicts("write", [
		"\\rm x",
		"r'm' x",
		"$'\\x72m' x",
		"{rm,x}",
		"/bin/rm x",
		"ls >& f",
		"cat <> f",
		"> f",
		"rm x\n(",
	]);
	testVerdicts("unknown", [
		"echo 'open",
		"echo $(if)",
		"ls\0",
		"./ls",
		"/tmp/bin/ls -l",
		"$program x",
		"ls() { :; }; ls",
		"false && deploy() { :; }; deploy",
		"alias ls=pwd",
		"cat < /dev/tcp/example.com/80",
		"x='a[$(rm f)]'; echo $((x))",
		"echo ${x@P}",
		"a=(<(rm x))b",
		"constructor",
		"__proto__ x",
		"git constructor",
		"docker toString",
	]);
});

describe("options", () => {
	testVerdicts("read", [
		"sed -n p -- -i",
		"sed -e 's/-i//' f",
		"sort -to f",
		"rg -e --pre",
		"git clean -fn",
		"curl -so- example.com",
	]);
	testVerdicts("write", [
		"sed -nEi p f",
		"sed --in p f",
		"sed p f -i",
		"sed -{n,i} p f",
		"sort -ro f f",
		"sort --out=f f",
		"git clean -f -e -n",
		"git commit -m --dry-run",
		"git push --dry-run --no-dry-run",
		"git -C log commit",
		"kubectl -n get delete pod x",
		"kubectl apply -f a --dry-run=none",
		"tar cfz a.tgz src",
		"find . -exec uniq {} +",
	]);
	testVerdicts("unknown", [
		"npm --tag ls",
		"sort --compress-program=./x f",
		"git grep -O./x a",
		"tar -tf a --to-command=./x",
		"go vet -vettool=./x",
		"yarn test --help",
		"python manage.py migrate --help",
		"./gradlew --version",
		"npx ls",
		"pre-commit",
	]);
});

describe("computed words", () => {
	testVerdicts("read", [
		`sed -n '1,40p' "$f"`,
		"cat $f",
		"find $HOME -name x",
		"git log -- $f",
		'n=3; sed -n "$n p" f',
	]);
	testVerdicts("unknown", [
		"sed -n p $f",
		"sort $(cat options) f",
		'sed "$script" f',
		'sed "-$x" p f',
		'x=-i; sed p "$x" f',
		'for n in 1 2; do sed p "$x" f; x=-i; done',
		'sed p "${x:--i}" f',
		'show() { sed p "$1" f; }; show -i',
		"echo -i | xargs sed p f",
		'find . -name x "$action"',
		"git $command",
		'eval "ls $x"',
	]);
});

describe("environment variables", () => {
	testVerdicts("read", ["LC_ALL=C sort f", "PAGER=cat git log", "PYTHONPATH=. git status", "FOO=1 env"]);
	testVerdicts("unknown", [
		"PATH=. ls",
		"export PATH=.; ls",
		"read PATH; ls",
		"env LD_PRELOAD=x.so ls",
		"GIT_PAGER=./x git log",
		"export GIT_EXTERNAL_DIFF=./x; git diff",
		"NODE_OPTIONS='-r ./x' npx eslint .",
		"PYTHONPATH=. python -c 'print(1)'",
		"declare -n a=PATH",
	]);
});

describe("inline code", () => {
	testVerdicts("read", [
		"sed 's/w/e/;/w x/d' f",
		"sed 'a w file' f",
		`awk '{ print (a > b), "x > y" } /a|b/' f`,
		`awk '{ print > "/dev/stderr" }'`,
		`python -c "print('os.remove(x)')"`,
		`node -p "'writeFileSync(x)'.length"`,
		`sqlite3 -readonly db "select 'drop table a; '"`,
	]);
	testVerdicts("write", [
		"sed -n '1{p;w out\n}' f",
		`awk '{ print $1 / 2 > "f"; x = 1 / 2 }'`,
		`awk '{ print a,\n b > "f" }'`,
		`python -c "print(f'{open(\\"a\\", \\"w\\")}')"`,
		"node -e 'console.log(`${fs.unlinkSync(f)}`)'",
		`sqlite3 db "select 1; drop table a"`,
	]);
	testVerdicts("unknown", [
		"sed 's/a/b/e' f",
		"sed -f script f",
		`awk '{ print | "sh" }'`,
		`awk 'BEGIN { "./x" | getline }'`,
		`python -c "m = 'w'; open('a', m)"`,
		`python -c "import os as o; o.replace('a', 'b')"`,
		`python -c "import os; list(map(os.remove, ['a']))"`,
		`python -c "from pathlib import Path; p = Path('a'); p.replace('b')"`,
		`python -c "import xml.etree.ElementTree as T; T.parse('a').write('b')"`,
		`python -c "__import__('app')"`,
		`node -e "const f = require('fs'); const log = f['rm' + 'Sync']; log('a')"`,
		`node -e "require('child_process').execSync('ls')"`,
		`node -p -e "require('./app')"`,
		"perl -e 'print `./x`'",
		`psql -c "select setval('s', 1)"`,
	]);
});

describe("limits", () => {
	test("a huge heredoc into a file is still a write", () => {
		expect(classifyCommand(`cat > f <<E\n${"line\n".repeat(100_000)}E`).verdict).toBe("write");
	});

	test.each([
		["substitutions", `${"echo $(".repeat(500)}ls${")".repeat(500)}`],
		["subshells", `${"( ".repeat(5000)}ls${" )".repeat(5000)}`],
		["wrappers", `${"env ".repeat(5000)}ls`],
		["evals", `${"eval ".repeat(5000)}ls`],
		["arithmetic", `echo $((${"1+".repeat(20_000)}1))`],
		["open substitutions", "$(".repeat(90_000)],
		["length", "ls;".repeat(1_000_000)],
	])("a command over the limit on %s is unknown", (_, command) => {
		expect(classifyCommand(command).verdict).toBe("unknown");
	});
});

test.each([
	["ls", "read", "it only reads"],
	["sed -i s/a/b/ f", "write", "`sed -i` edits files in place"],
	["ls > out.txt", "write", "`> out.txt` writes a file"],
	["npm test; git -C a commit; rm b", "write", "`git commit` changes the repository"],
	["ls | npm test", "unknown", "`npm test` runs project code"],
	["python scripts/a.py 1", "unknown", "`python scripts/a.py` runs project code"],
	["frob -x", "unknown", "`frob` is not a program that the guard knows"],
	["rg --pre x y", "unknown", "`rg --pre` runs other code"],
	["PATH=. ls", "unknown", "`PATH=` changes which code runs"],
	["ls > '\x1b[2J\u202e\n'", "write", "`> '\uFFFD[2J\uFFFD '` writes a file"],
	[`ls > ${"a".repeat(99)}`, "write", `\`> ${"a".repeat(45)}…\` writes a file`],
])("the reason for %j names the part that decided", (command, verdict, reason) => {
	expect(classifyCommand(command)).toStrictEqual({ verdict, reason });
});

test("no program is listed twice", () => {
	const lists = RULE_TABLES.flatMap(({ reads, writes, runs, rules }) => [
		reads,
		writes,
		runs,
		...Object.keys(rules ?? {}),
	]);
	const programs = lists.flatMap(splitNames);
	expect(programs.filter((name, index) => programs.indexOf(name) !== index)).toEqual([]);
});
