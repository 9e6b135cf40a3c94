import { posix, win32 } from "node:path";

/** How one system spells paths. It touches no disk. */
export class PathRules {
	readonly path: typeof posix;
	readonly #home: string;
	readonly #ignoresCase: boolean;

	constructor(platform: NodeJS.Platform, home: string) {
		this.path = platform === "win32" ? win32 : posix;
		this.#home = home;
		this.#ignoresCase = platform === "win32" || platform === "darwin";
	}

	expandHome(input: string): string {
		const isHome = input === "~" || input.startsWith("~/") || input.startsWith(`~${this.path.sep}`);
		return isHome ? this.#home + input.slice(1) : input;
	}

	/** Returns the normalized form of the absolute path `input`, or `undefined` for a relative one. */
	resolveDirectory(input: string): string | undefined {
		const expanded = this.expandHome(input);
		return this.path.isAbsolute(expanded) ? this.path.resolve(expanded) : undefined;
	}

	/** Equal for all the spellings that name one path. */
	normalizeForComparison(path: string): string {
		return (this.#ignoresCase ? path.toLowerCase() : path).normalize();
	}

	/** From the file system's root down to `directory`. */
	listAncestors(directory: string): string[] {
		const parent = this.path.dirname(directory);
		return parent === directory ? [directory] : [...this.listAncestors(parent), directory];
	}

	contains(directory: string, path: string): boolean {
		const relative = this.path.relative(this.normalizeForComparison(directory), this.normalizeForComparison(path));
		return relative !== ".." && !relative.startsWith(`..${this.path.sep}`) && !this.path.isAbsolute(relative);
	}

	abbreviateHome(path: string): string {
		const inHome = this.path.isAbsolute(path) && this.contains(this.#home, path);
		if (!inHome || this.path.dirname(this.#home) === this.#home) return path;
		return this.path.join("~", this.path.relative(this.#home, path));
	}
}
