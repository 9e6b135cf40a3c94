// cosmiconfig's public constructors execute `.config/config.js` from the working directory, and its default loaders
// execute imports. This internal class does neither. It has no types, and the package's version is pinned for it.
// @ts-expect-error
import { ExplorerSync } from "cosmiconfig/dist/ExplorerSync.js";

const explorer: { load(file: string): { config?: string } } = new ExplorerSync({
	cache: false,
	searchPlaces: [],
	// Text has no `$import` key, which keeps cosmiconfig from merging files and losing each value's source.
	loaders: { default: (_file: string, text: string): string => text },
	// A file named `package.json` is read whole, like any other.
	packageProp: [],
	transform: (result: unknown): unknown => result,
});

/** Returns the text of `file`, in UTF-8 or UTF-16. A UTF-8 byte order mark is preserved. */
export function decodeFile(file: string): string {
	return explorer.load(file).config ?? "";
}
