/** Returns `word` quoted so that a Bourne shell reads it as one literal word. */
export function quoteShellWord(word: string): string {
	return /^[\w/.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
