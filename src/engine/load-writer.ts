/** The writer, with editing and locking, is a bundle of its own that loads on the first save. */
export function loadWriter(): Promise<typeof import("./write.ts")> {
	return import("./write.ts");
}
