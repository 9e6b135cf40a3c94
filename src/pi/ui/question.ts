export interface Question<T> {
	title: string;
	/** In a terminal, a long text that scrolls above `body`. It takes the rows of the conversation. */
	preview?: string;
	/** Plain text under the title. */
	body?: readonly string[];
	/** A highlighted last line of the body. */
	warning?: string;
	answers: readonly { label: string; value: T }[];
	/** The answer under the cursor at first. Unless consent is the usual outcome, it must grant nothing. */
	preselected: T;
	/** For a question to which typed text is itself a reply. Elsewhere such text goes back to the composer. */
	takesText?: {
		/** The hint that text can be typed. */
		invitation: string;
		/** The row that sends the text alone. */
		label: string;
	};
	/** Closes the question, as the end of the session does. */
	signal?: AbortSignal;
	/** Over RPC, no answer within this many milliseconds is a cancel. */
	timeout?: number;
	isPermission?: boolean;
}

/** With no `answer`, nothing is granted. `text` is there only for a question that takes text. */
export interface Reply<T> {
	answer?: T;
	text?: string;
}
