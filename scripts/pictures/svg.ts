import type { IBufferCell, IBufferLine } from "@xterm/headless";

const [WIDTH, HEIGHT, MARGIN] = [8.4, 19, 16];
const ANSI = ["#444b55", "#e06c75", "#7fb069", "#d7a94b", "#61afef", "#c678dd", "#56b6c2", "#d8dade"];

const escapeXml = (text: string): string => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);

function formatColour(value: number, isRgb: boolean): string {
	return isRgb ? `#${value.toString(16).padStart(6, "0")}` : (ANSI[value % 8] as string);
}

/** Returns an SVG of the terminal's `rows`, with each character in its own cell. */
export function drawRows(rows: IBufferLine[], columns: number, light: boolean): string {
	const [ink, paper] = light ? ["#1f2328", "#ffffff"] : ["#d8dade", "#16181d"];
	const getCellColours = (cell: IBufferCell): string[] => {
		const pair = [
			cell.isFgDefault() ? ink : formatColour(cell.getFgColor(), cell.isFgRGB()),
			cell.isBgDefault() ? paper : formatColour(cell.getBgColor(), cell.isBgRGB()),
		];
		return cell.isInverse() ? pair.reverse() : pair;
	};
	const shapes = rows.flatMap((row, index) => {
		const spans: { style: string; back?: string; from: number; cells: string[] }[] = [];
		for (let column = 0; column < columns; column++) {
			const cell = row.getCell(column) as IBufferCell;
			const [fore, back] = getCellColours(cell);
			const style = `fill="${fore}"${cell.isBold() ? ' font-weight="bold"' : ""}${cell.isDim() ? ' opacity=".6"' : ""}`;
			const last = spans.at(-1);
			if (last?.style === style && last.back === back) last.cells.push(cell.getChars());
			else spans.push({ style, back, from: column, cells: [cell.getChars()] });
		}
		const x = (column: number): string => (MARGIN + column * WIDTH).toFixed(1);
		const y = MARGIN + index * HEIGHT;
		return spans.flatMap(({ style, back, from, cells }) => {
			const bounds = `<rect x="${x(from)}" y="${y}" width="${(cells.length * WIDTH).toFixed(1)}" height="${HEIGHT}" fill="${back}"/>`;
			const words = [
				...cells
					.map((cell) => cell || " ")
					.join("")
					.matchAll(/\S+/g),
			].map(
				({ 0: word, index: at }) =>
					`<tspan x="${x(from + at)}" textLength="${(word.length * WIDTH).toFixed(1)}">${escapeXml(word)}</tspan>`,
			);
			return [
				...(back === paper ? [] : [bounds]),
				...(words.length > 0 ? [`<text y="${y + 14}" ${style}>${words.join("")}</text>`] : []),
			];
		});
	});
	const size = `width="${Math.ceil(columns * WIDTH + 2 * MARGIN)}" height="${rows.length * HEIGHT + 2 * MARGIN}"`;
	const font = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14"';
	return `<svg xmlns="http://www.w3.org/2000/svg" ${size} ${font}>\n<rect width="100%" height="100%" rx="8" fill="${paper}"/>\n${shapes.join("\n")}\n</svg>\n`;
}
