import { isGroup, type Schema } from "../../src/engine/schema.ts";
import { getDeclaration, type Policy } from "../../src/settings/schema/policy.ts";
import { getPolicy } from "../../src/settings/schema/settings.ts";

/** The default policy is omitted: the highest layer wins, and a project may set the key. */
const MERGES: Record<Policy["merge"], string> = {
	replace: "",
	add: "Lists add up.",
	narrow: "Your highest value counts.",
	all: "Every layer's applies.",
	"beside-model": "",
};

function describeProjectRule({ project, projectValues, merge, directoryEntryOnly }: Policy): string {
	if (directoryEntryOnly) return "Registry only.";
	if (project === "may") return "";
	if (project === "never") return "A project cannot set it.";
	if (projectValues) return `A project can only set \`${projectValues.join("` or `")}\`.`;
	if (merge === "add" || merge === "all") return "A project cannot clear it.";
	return merge === "narrow" ? "A project can only narrow it." : "A project can only make it stricter.";
}

/** Returns the description and the policy of the setting `schema` at `path`, or `undefined` for an undeclared group. */
export function describeSetting(schema: Schema, path: readonly string[]): string | undefined {
	const declaration = getDeclaration(schema);
	if (!declaration || isGroup(schema)) return declaration?.description;
	const policy = getPolicy(path);
	return [policy.description, MERGES[policy.merge], describeProjectRule(policy)].filter(Boolean).join(" ");
}
