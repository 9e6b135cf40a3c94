import type { Call } from "../core/call.ts";
import { isComputed } from "../core/markers.ts";
import { RUNS_CODE } from "../core/rule.ts";
import { splitNames } from "../core/text.ts";
import { linterRules } from "./linters.ts";

/** Packages, other than linters, that provide the program of the same name. The package `ls` is not `ls`. */
const PROGRAM_PACKAGES = `tsc vue-tsc tsgo tsx ts-node jest vitest playwright cypress vite next nuxi astro ng nest storybook changeset
	lerna nx turbo shadcn expo webpack rollup tsup babel esbuild tailwindcss prisma drizzle-kit knex sequelize typeorm ncu
	npm-check-updates rimraf mkdirp degit husky patch-package typedoc cross-env cloc npm pnpm yarn pytest pip pipdeptree
	pre-commit cookiecutter poetry`;

const KNOWN_PACKAGES = new Set([PROGRAM_PACKAGES, ...Object.keys(linterRules.rules ?? {})].flatMap(splitNames));

/** Classifies the package command at `index`, as in `npx name@version`, which downloads and runs that package. */
export function classifyPackageCommand(call: Call, index: number): void {
	const word = call.words[index];
	if (word === undefined) return;
	const name = /[@=]/.test(word) ? word.replace(/(?<=.)(?:@|==)[\w.^~-]+$/, "").replace("@biomejs/", "") : word;
	if (KNOWN_PACKAGES.has(name)) {
		call.classifyLaunched(index, name);
		return;
	}
	call.inspection.checkBlocked([name, ...call.words.slice(index + 1)]);
	if (/^(?:@[\w-]+\/)?create-/.test(name)) call.reportWrite("creates a project", word);
	else if (isComputed(word) || splitNames("node bun deno python bash sh zx").includes(name))
		call.reportUnknown(RUNS_CODE, word);
	else call.reportAllowable("runs a package's code", index + 1);
}
