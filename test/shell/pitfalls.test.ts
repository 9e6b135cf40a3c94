import { describe, expect, test } from "vitest";
import { classifyCommand } from "../../src/shell/index.ts";

const KINDS = {
	"a letter of another option is no flag": {
		write: ["isort -rc src", "isort -ds .", "unzip -Ocp936 a.zip", "xz -Flzma data"],
		read: ["isort -c .", "clang-format -style=file a.c"],
	},
	"a linter's less common ways to write or load code": {
		write: [
			"oxlint --fix-suggestions",
			"rubocop --auto-correct-all",
			"standardrb --generate-todo",
			"semgrep --json-output=r.json",
			"actionlint -init-config",
		],
		unknown: [
			"mypy --linecoverage-report out src",
			"golangci-lint run --output.json.path=r.json",
			"cppcheck --plist-output=out src",
			"mypy --python-executable ./x a",
			"codespell -i 3",
			"cspell init",
			"semgrep login",
			"pip-audit -r requirements.txt",
		],
		read: [
			"eslint --fix-dry-run --report-unused-disable-directives src",
			"ruff check --output-format=concise --show-fixes --no-fix .",
			"pylint --generate-rcfile",
			"flake8 --output-file /dev/null",
		],
	},
	"abbreviated long options": {
		write: [
			"flake8 --output=r.txt",
			"bandit --out r.json -r .",
			"codespell --write",
			"pandoc a.md --out=a.html",
			"mysqldump --result=x db",
			"dmesg --cle",
			"less --log-f=x a",
		],
		unknown: ["pylint --load-plug=x a", "rubocop --req ./x"],
	},
	"outputs of programs that mostly print": {
		write: [
			"htmlq -o out.html a",
			"cloc --strip-comments=nc src",
			"xz --files=list.txt",
			"rustc --print cfg=out.txt",
			"bundle check --path vendor",
			"mlr -I --csv head a.csv",
			"xmlstarlet ed -L -d //a a.xml",
		],
		unknown: ["python -m json.tool *.json", "mlr --csv head then tee out.csv a.csv"],
	},
	"a safe option that is not in force": {
		write: ["yarn install --dry-run", "rpm -Uq a.rpm", "jupyter nbconvert --inplace --stdout a.ipynb", "pkill -l node"],
		unknown: ["just test --list"],
		read: ["just --list", "pkill -0 node"],
	},
	"an action in an unusual place": {
		write: ["az webapp up --name info", "git reflog --verbose expire --all"],
		unknown: [
			"az vm deallocate --name list",
			"brew --verbose migrate x",
			"awk -e '{print}' a -i inplace",
			"cat a.ts | deno -q",
			"terragrunt output",
		],
		read: ["brew --prefix openssl", "gcloud --project x compute instances list"],
	},
	"code that runs during a check or a rehearsal": {
		write: ["rename -n 'unlink $_' *.txt", "mix format"],
		unknown: [
			"prettier --config x.js --check .",
			"eslint -c=scripts/wipe.cjs src",
			"markdownlint -r rule.js .",
			"cspell -c a.mjs .",
			"madge --webpack-config w.js src",
			"vagrant status",
			"mix format --check-formatted",
			"rename -n -e 's/a/b/' -e 'system $_' *.txt",
		],
		read: [
			"prettier --config .prettierrc.cjs --check .",
			"eslint -c packages/a/eslint.config.mjs src",
			"prettier -c a.js",
			"rename -n 's/\\.jpeg$/.jpg/' *.jpeg",
			"rename -n .htm .html *.htm",
		],
	},
	"reads that look like writes": {
		read: [
			"git branch --no-contains HEAD",
			"git tag --no-merged main",
			"ffmpeg -version",
			"dos2unix -i a.txt",
			"rustfmt --emit stdout a.rs",
			"pnpm dedupe --check",
		],
	},
	"a conda installation is a system folder": {
		read: ["/opt/miniconda3/envs/dev/bin/pip list"],
		unknown: ["/opt/miniconda3/envs/../bin/pip list"],
	},
};

describe.each(Object.entries(KINDS))("%s", (_, verdicts) => {
	const cases = Object.entries(verdicts).flatMap(([verdict, commands]) =>
		commands.map((command) => [command, verdict]),
	);
	test.each(cases)("%s is %s", (command, verdict) => {
		expect(classifyCommand(command).verdict).toBe(verdict);
	});
});
