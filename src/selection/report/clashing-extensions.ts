import { readText } from "../../engine/read.ts";

const REPLACED_PACKAGE = /(?:^|[/\\:])(pi-folder-model|pi-set-model|pi-plan-build-mode|pi-plan-build)(?:$|[/\\@.])/;

/** Pi's examples that pi-layers replaces. Users copy them under any name, so the description of a command identifies each. */
export const REPLACED_EXAMPLES = {
	plan: { name: "Pi's plan-mode example", description: "Toggle plan mode (read-only exploration)" },
	preset: { name: "Pi's preset.ts example", description: "Switch preset configuration" },
} as const;

/** Returns the name of the replaced package in `location`, which is a path or a source such as `npm:pi-plan-build`. */
export function findReplacedPackage(location: string): string | undefined {
	return REPLACED_PACKAGE.exec(location)?.[1];
}

/** Returns those of `extensions` that pi-layers replaces, each with its `problem`. It reads their entry files, and runs none. */
export function findClashingExtensions<Extension extends { source: string; path: string }>(
	extensions: readonly Extension[],
): (Extension & { problem: string })[] {
	return extensions.flatMap((extension) => {
		const findExample = (code = ""): string | undefined =>
			Object.values(REPLACED_EXAMPLES).find(({ description }) => code.includes(`description: "${description}"`))?.name;
		const name =
			findReplacedPackage(extension.source) ??
			findReplacedPackage(extension.path) ??
			findExample(readText(extension.path)?.text);
		return name ? { ...extension, problem: `pi-layers replaces ${name}` } : [];
	});
}
