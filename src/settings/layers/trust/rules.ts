/** Whether the project files in one directory's `.pi` are enabled. */
export interface Trust {
	isEnabled: boolean;
	/** Absent while nobody has decided. */
	decision?: boolean;
	/** True if the user has saved a No, which disables the project's restrictions too. */
	isDeclined?: boolean;
	/** Shown beside the files. */
	reason?: string;
	/** The answer is the registry's, so a yes covers only the `trustedProviders` beside it. */
	isSaved?: boolean;
	/** Pi refused the project for this whole run, so only a restart can turn its files on. */
	needsRestart?: boolean;
}

/** The registry's decision for a directory. It is `"unreadable"` if an error may have dropped one. */
export type SavedTrust = boolean | "unreadable" | undefined;

export type TrustRule = (directory: string, saved: SavedTrust) => Trust;

/** Converts the registry's decision `saved`. An unreadable one disables the files, but not their restrictions. */
export function toTrust(saved: NonNullable<SavedTrust>): Trust {
	if (saved === true) return { isEnabled: true, decision: true, isSaved: true };
	const reason = saved
		? "your answer about trust in the registry cannot be read"
		: "you chose not to trust this project";
	return { isEnabled: false, decision: false, isDeclined: saved === false, reason, isSaved: true };
}

export const UNDECIDED: Trust = { isEnabled: false, reason: "this project is not trusted yet" };

/** The rules for use without Pi, where the registry alone can answer. */
export const TRUST_RULES = {
	"unless-untrusted": (_, saved) => (saved === undefined ? { isEnabled: true, reason: "if trusted" } : toTrust(saved)),
	"if-trusted": (_, saved) => (saved === undefined ? UNDECIDED : toTrust(saved)),
	always: () => ({ isEnabled: true }),
	never: () => ({ isEnabled: false, decision: false, isDeclined: true, reason: "project files are left out" }),
} satisfies Record<string, TrustRule>;
