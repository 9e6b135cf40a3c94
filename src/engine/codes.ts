/** The whole file is dropped. */
type FileCode =
	| "syntax"
	| "encoding"
	| "not-an-object"
	| "too-large"
	| "too-deep"
	| "not-a-file"
	| "broken-link"
	| "unreadable"
	| "missing-file";

/** One value is dropped. */
type ValueCode =
	| "invalid-value"
	| "half-pair"
	| "stray-fallbacks"
	| "unknown-preset"
	| "reserved-key"
	| "project-loosens"
	| "outside-project"
	| "remote-unknown";

/** One import is dropped. */
type ImportCode = "import-missing" | "import-cycle" | "import-type" | "import-refused" | "too-many-imports";

/** Each value is sound, but they do not work together. */
type WholeCode = "incomplete" | "forbidden-model";

/** A save did not happen. */
type SaveCode = "read-only" | "write-failed" | "changed-on-disk";

type WarningCode =
	| "unknown-key"
	| "duplicate-key"
	| "key-spelling"
	| "registry-key"
	| "shared-key"
	| "reminder-file"
	| "unknown-provider"
	| "missing-directory";

/** Every kind of diagnostic. Programs depend on these names, so they never change. */
export type Code = FileCode | ValueCode | ImportCode | WholeCode | SaveCode | WarningCode;
