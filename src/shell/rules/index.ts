import { indexRules, type Rule } from "../core/rule.ts";
import { archiveRules } from "./archives.ts";
import { buildToolRules } from "./build-tools.ts";
import { builtinRules } from "./builtins.ts";
import { cloudRules } from "./cloud.ts";
import { containerRules } from "./containers.ts";
import { coreutilsRules } from "./coreutils.ts";
import { databaseRules } from "./databases.ts";
import { findRules } from "./find.ts";
import { forgeRules } from "./forges.ts";
import { gitRules } from "./git.ts";
import { httpRules } from "./http.ts";
import { interpreterRules } from "./interpreters.ts";
import { javascriptRules } from "./javascript.ts";
import { linterRules } from "./linters.ts";
import { packageRules } from "./packages.ts";
import { pythonRules } from "./python.ts";
import { rustAndGoRules } from "./rust-and-go.ts";
import { searchRules } from "./search.ts";
import { systemRules } from "./system.ts";
import { textRules } from "./text.ts";
import { wrapperRules } from "./wrappers.ts";

export const RULE_TABLES = [
	archiveRules,
	buildToolRules,
	builtinRules,
	cloudRules,
	containerRules,
	coreutilsRules,
	databaseRules,
	findRules,
	forgeRules,
	gitRules,
	httpRules,
	interpreterRules,
	javascriptRules,
	linterRules,
	packageRules,
	pythonRules,
	rustAndGoRules,
	searchRules,
	systemRules,
	textRules,
	wrapperRules,
];

const VERSIONED_PROGRAM = /^(python|pypy|pip|gcc|g\+\+|clang|clang\+\+|clang-format|perl|ruby|php|lua)-?\d[\d.]*$/;

const RULES_BY_PROGRAM = new Map(RULE_TABLES.flatMap((table) => [...indexRules(table)]));

export function findRule(name: string): Rule | undefined {
	return RULES_BY_PROGRAM.get(name) ?? RULES_BY_PROGRAM.get(VERSIONED_PROGRAM.exec(name)?.[1] ?? "");
}
