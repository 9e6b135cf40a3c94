import type { Limits } from "../layers/index.ts";
import type { View } from "../view.ts";
import { describeLocation, describeProblem, describeValue } from "./describe.ts";
import type { Row } from "./table.ts";

/** Returns the rows of `explain` for the limits in `view`, or none. */
export function createLimitRows(view: View): Row[] {
	const { allowModels, blockModels } = view.limits;
	const createLimitRows = (lists: Limits["allowModels"], first: string, later: string): Row[] =>
		lists.map((list, index) => ({
			cells: [index === 0 ? first : later, describeValue(list.value), describeLocation(view, list)],
			tone: "strong",
		}));
	const unreadable = view.droppedValues.filter(({ mayLimit }) => mayLimit);
	return [
		...createLimitRows(allowModels, "Allowed", "  narrowed to"),
		...createLimitRows(blockModels, "Blocked", "  and"),
		...unreadable.map(
			({ diagnostic }): Row => ({
				cells: ["Unreadable", "no request is sent", describeProblem(view, diagnostic)],
				tone: "error",
			}),
		),
	];
}
