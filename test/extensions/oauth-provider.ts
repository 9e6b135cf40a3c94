/** Registers `sub`, whose OAuth login asks for a code, and whose tokens name the code and the number of refreshes. */
export default function (pi) {
	const createTokens = (code, refreshCount) => ({
		access: `${code}-${refreshCount}`,
		refresh: `${code} ${refreshCount}`,
		expires: Date.now() + 3_600_000,
	});
	const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
	pi.registerProvider("sub", {
		baseUrl: process.env.TEST_OAUTH_URL,
		api: "openai-completions",
		models: [{ id: "s", name: "s", input: ["text"], cost, contextWindow: 100_000, maxTokens: 1000 }],
		oauth: {
			name: "Scripted subscription",
			login: async ({ onPrompt }) => createTokens(await onPrompt({ message: "Enter the code" }), 0),
			async refreshToken({ refresh }) {
				const [code, refreshCount] = refresh.split(" ");
				return createTokens(code, Number(refreshCount) + 1);
			},
			getApiKey: ({ access }) => access,
		},
	});
}
