export type Tone = "title" | "strong" | "plain" | "faint" | "warning" | "error";

/** How one interface shows text. */
export interface Style {
	width: number;
	paint(tone: Tone, text: string): string;
}

export const PLAIN: Style = { width: Number.POSITIVE_INFINITY, paint: (_, text) => text };

export interface Row {
	/** A name, its value, and where that comes from. */
	cells: [string, string, string];
	tone: Tone;
}

/** A wider cell shifts only its own row. */
const MAX_COLUMN_WIDTHS = [36, 48];

const INDENT = "      ";

/** Formats `rows` in three aligned columns. If too many exceed `width`, each row has its last cell on a second line. */
export function formatTable(rows: readonly Row[], { width, paint }: Style): string[] {
	const [first = 0, second = 0] = MAX_COLUMN_WIDTHS.map((limit, column) =>
		rows.reduce((widest, { cells }) => {
			const length = cells[column]?.length ?? 0;
			return length > limit ? widest : Math.max(widest, length);
		}, 0),
	);
	const formatName = (name: string): string => `  ${name.padEnd(first)}  `;
	const fitsOnOneLine = ({ cells: [name, value, note] }: Row): boolean =>
		formatName(name).length + Math.max(second, value.length) + 2 + note.length <= width;
	const mostFit = rows.filter(fitsOnOneLine).length >= 0.7 * rows.length;
	return rows.flatMap((row) => {
		const [{ tone }, [name, value, note]] = [row, row.cells];
		const secondaryTone = tone === "strong" ? "plain" : tone;
		const lines =
			formatName(name).length + value.length <= width
				? [paint(secondaryTone, value || note ? formatName(name) : `  ${name}`) + paint(tone, value)]
				: [paint(secondaryTone, `  ${name}`), INDENT + paint(tone, value)];
		if (!note) return lines;
		if (mostFit && fitsOnOneLine(row))
			return lines[0] + " ".repeat(Math.max(0, second - value.length) + 2) + paint(secondaryTone, note);
		return [...lines, INDENT + paint(secondaryTone === "plain" ? "faint" : secondaryTone, note)];
	});
}
