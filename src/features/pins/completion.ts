import type { AutocompleteProvider } from "@earendil-works/pi-tui";
import { openCompletionList } from "../../pi/internals/key-replay.ts";
import type { SessionContext } from "../../pi/session/context.ts";

const SET_MODEL = "/set-model";

/** Reopens the completion list, which Pi closes after a completion, unless the editor's text has changed. */
function reopenList(session: SessionContext): void {
	queueMicrotask(() => {
		if (session.ctx.ui.getEditorText().trimStart() !== SET_MODEL) return;
		if (!openCompletionList(session.host)) session.notices.info(`Usage: ${SET_MODEL} [view | set | clear]`);
	});
}

function wrapProvider(session: SessionContext, inner: AutocompleteProvider): AutocompleteProvider {
	return {
		triggerCharacters: inner.triggerCharacters,
		shouldTriggerFileCompletion: inner.shouldTriggerFileCompletion?.bind(inner),
		async getSuggestions(lines, line, column, options) {
			const input = lines[line]?.slice(0, column).trimStart() ?? "";
			if (input === SET_MODEL) {
				const words = await inner.getSuggestions([`${input} `], 0, input.length + 1, { ...options, force: false });
				const items = words?.items.map((item) => ({ ...item, value: `${input.slice(1)} ${item.value}` }));
				if (items) return { prefix: input, items };
			}
			// Tab after a command name would complete file names, which our commands do not take.
			const isOwn = session.hooks.commands.has(/^\/(\S+) /.exec(input)?.[1] ?? "");
			return inner.getSuggestions(lines, line, column, isOwn ? { ...options, force: false } : options);
		},
		applyCompletion(lines, line, column, item, prefix) {
			const applied = inner.applyCompletion(lines, line, column, item, prefix);
			const text = applied.lines[applied.cursorLine] ?? "";
			const head = text.slice(0, applied.cursorCol);
			if (!prefix.startsWith("/") || !head.trimStart().startsWith(SET_MODEL) || !head.endsWith(" ")) return applied;
			reopenList(session);
			const trimmed = head.slice(0, -1) + text.slice(applied.cursorCol);
			return { ...applied, lines: applied.lines.with(applied.cursorLine, trimmed), cursorCol: applied.cursorCol - 1 };
		},
	};
}

/** Completes `/setm` to `/set-model` with no trailing space, and then offers its subcommands. */
export function attachSetModelCompletion(session: SessionContext): void {
	session.on("session_start", (_, ctx) => {
		if (ctx.mode === "tui") ctx.ui.addAutocompleteProvider((inner) => wrapProvider(session, inner));
	});
}
