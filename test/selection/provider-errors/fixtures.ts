// Error responses in each provider's format, by the action that they call for. The wording is this project's own,
// around the types and key phrases that the providers use.

const createAnthropicBody = (type, message) => ({ type: "error", error: { type, message } });
const failAnthropic = (status, type, message) => ({ status, body: createAnthropicBody(type, message) });
const failOpenAi = (status, code, message, metadata?) => ({
	status,
	body: { error: { message, type: status === 400 ? "invalid_request_error" : code, code, metadata } },
});
const failGoogle = (code, status, message) => ({ status: code, body: { error: { code, status, message } } });
const failBedrock = (status, type, message) => ({ status, headers: { "x-amzn-errortype": type }, body: { message } });
const failChatStream = (error) => ({ events: [CHAT_TEXT, { error }] });
const failResponse = (code, message) => ({
	events: [{ type: "response.failed", response: { status: "failed", error: { code, message } } }],
});
const finishChat = (reason) => ({ events: [{ choices: [{ index: 0, delta: {}, finish_reason: reason }] }] });
const finishGoogle = (finishReason) => ({ events: [{ candidates: [{ finishReason }] }] });
const relayUpstream = (body) => ({ raw: JSON.stringify(body), provider_name: "Upstream" });

const CHAT_TEXT = { choices: [{ index: 0, delta: { content: "Half an ans" } }] };
const ANTHROPIC_START = { type: "message_start", message: { id: "1", model: "m", usage: { input_tokens: 1 } } };
const POLICY_PAGE = "<!DOCTYPE html><html><body>Blocked. Read our content policy and moderation rules.</body></html>";
const INVALID = "invalid_request_error";

const GOOGLE = {
	fallback: [
		failGoogle(429, "RESOURCE_EXHAUSTED", "Nothing is left."),
		failGoogle(400, "INVALID_ARGUMENT", "API key not valid. Pass another."),
		failGoogle(400, "INVALID_ARGUMENT", "The request has multiple authentication credentials."),
		failGoogle(400, "INVALID_ARGUMENT", "This model is only available to paid projects."),
		failGoogle(400, "FAILED_PRECONDITION", "User location is not supported for this API."),
		failGoogle(404, "NOT_FOUND", "models/old is not found for this API version."),
		failGoogle(503, "UNAVAILABLE", "Later."),
	],
	none: [
		failGoogle(400, "INVALID_ARGUMENT", 'Unknown name "quota" at tools[0].function_declarations[3]'),
		failGoogle(400, "INVALID_ARGUMENT", "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
		failGoogle(400, "INVALID_ARGUMENT", "The thinking budget is exceeded by this value."),
		failGoogle(400, "INVALID_ARGUMENT", "Part 2 has no thought_signature, which can cause degraded output."),
	],
};
const GEMINI = {
	fallback: GOOGLE.fallback,
	retry: [finishGoogle("MALFORMED_FUNCTION_CALL")],
	none: [...GOOGLE.none, finishGoogle("SAFETY"), { events: [{ promptFeedback: { blockReason: "OTHER" } }] }],
};
const RESPONSES = {
	fallback: [
		failOpenAi(429, "insufficient_quota", "Nothing is left."),
		failOpenAi(401, "invalid_api_key", "The key is unknown."),
		failOpenAi(404, "model_not_found", "The model `old` has been deprecated."),
		failOpenAi(400, "model_not_supported", "The requested model is not supported."),
		{ status: 402, body: "Pay first." },
		{ status: 502, body: POLICY_PAGE },
		failResponse("server_error", "Something broke."),
		failResponse("rate_limit_exceeded", "Too many tokens for now."),
		{ events: [{ type: "response.created", response: { id: "1" } }] },
	],
	none: [
		failOpenAi(400, "invalid_value", "temperature: out of range"),
		failOpenAi(400, "unsupported_parameter", "Unsupported parameter: 'top_p' is not supported with this model."),
		failOpenAi(400, "content_filter", "The prompt triggered the content filter."),
		failOpenAi(404, null, "Item with id 'rs_1' not found."),
		failResponse("context_length_exceeded", "Your input exceeds the context window of this model."),
		failResponse("invalid_prompt", "Invalid prompt: it was flagged."),
	],
};

export const FIXTURES = {
	"anthropic-messages": {
		fallback: [
			failAnthropic(529, "overloaded_error", "Overloaded"),
			failAnthropic(400, INVALID, "Your credit balance is too low for this API."),
			failAnthropic(400, INVALID, "You have reached your specified API usage limits."),
			failAnthropic(400, INVALID, "You're out of extra usage. Add more and keep going."),
			failAnthropic(400, INVALID, "This organization has been disabled."),
			failAnthropic(400, INVALID, "The model claude-old is not available on your current plan."),
			failAnthropic(401, "authentication_error", "The key is unknown."),
			failAnthropic(404, "not_found_error", "model: claude-old"),
			failAnthropic(429, "rate_limit_error", "Too many tokens in this minute."),
			{ status: 403, body: POLICY_PAGE },
			{ events: [ANTHROPIC_START, createAnthropicBody("api_error", "Something broke.")] },
			{ events: [ANTHROPIC_START], isCut: true },
		],
		none: [
			failAnthropic(400, INVALID, "temperature: out of range"),
			failAnthropic(400, INVALID, "tools.3.custom.name: oauth_login is not unique, and the quota exceeded tool too"),
			failAnthropic(400, INVALID, "Could not process the image at /srv/billing/unauthorized.png"),
			failAnthropic(400, INVALID, "prompt is too long: 201000 tokens > 200000 maximum"),
			failAnthropic(413, "request_too_large", "The request has too many bytes."),
			failAnthropic(500, "api_error", "output new_sensitive (1027)"),
			{ events: [ANTHROPIC_START, createAnthropicBody(INVALID, "Output blocked.")] },
			{
				events: [
					ANTHROPIC_START,
					{ type: "message_delta", delta: { stop_reason: "refusal", stop_details: { explanation: "No." } }, usage: {} },
					{ type: "message_stop" },
				],
			},
		],
	},
	"openai-completions": {
		fallback: [
			failOpenAi(402, INVALID, "Insufficient Balance"),
			failOpenAi(400, "model_decommissioned", "Use another."),
			failOpenAi(400, null, "The model `old` was retired on 1 March."),
			failOpenAi(400, null, "vendor/old is not a valid model ID"),
			failOpenAi(400, "400", "Budget has been exceeded! Current cost: 11, Max budget: 10"),
			failOpenAi(400, "Arrearage", "Settle the account."),
			failOpenAi(400, null, "This service is not available in your region."),
			failOpenAi(400, null, "Incorrect API key provided: xa***."),
			failOpenAi(
				400,
				400,
				"Provider returned error",
				relayUpstream(createAnthropicBody(INVALID, "Credit balance is too low.")),
			),
			failOpenAi(413, "rate_limit_exceeded", "Request too large: reduce the length of the messages."),
			failOpenAi(413, null, "Request too large on tokens per minute (TPM): Limit 6000, Requested 9000."),
			failOpenAi(429, null, "Token limit exceeded for this minute."),
			{ status: 400, body: { status: 400, title: "Bad Request", detail: "Function 'a-1': DEGRADED function" } },
			failOpenAi(400, null, "The service is currently degraded."),
			failOpenAi(400, "400", "litellm.BadRequestError: You passed in model=vendor/old. The router does not list it."),
			{ status: 412, body: { error: "Account acme is suspended." } },
			failOpenAi(400, null, "Gateway: upstream request failed"),
			failOpenAi(400, "1234", "Something broke. Try again later."),
			{ status: 503, body: "" },
			{ status: 403, body: POLICY_PAGE },
			failChatStream({ message: "The server had an error.", type: "server_error" }),
			failChatStream({ message: "The worker went away." }),
			failChatStream({ message: "Provider returned error", metadata: relayUpstream({ error: { code: 429 } }) }),
			{ events: [CHAT_TEXT] },
			{ events: [CHAT_TEXT], isCut: true },
		],
		retry: [
			failOpenAi(
				500,
				"api_error",
				'error parsing tool call: raw=\'{"text":"rate limit exceeded"\', err=unexpected end',
			),
			failOpenAi(500, "server_error", "Failed to parse input at pos 12: <tool_call>quota exceeded</tool_call>"),
			failOpenAi(400, "tool_use_failed", "Adjust the prompt."),
		],
		none: [
			failOpenAi(400, null, "Invalid value for max_tokens: 500"),
			failOpenAi(400, null, "Invalid schema for function 'oauth': 'api key is invalid' is not a property"),
			failOpenAi(400, null, 'The arguments {"code": 429, "message": "quota exceeded"} have no path.'),
			failOpenAi(400, null, "No such file: src/billing/rate-limited.ts"),
			failOpenAi(400, null, "Images for this model are not supported."),
			failOpenAi(400, "1301", "The content is unsafe."),
			failOpenAi(403, 403, "This model requires moderation. Your input was flagged for violence."),
			failOpenAi(500, "exceed_context_size_error", "Try a larger context."),
			{ status: 413, body: "<html><body>Request Entity Too Large</body></html>" },
			{ status: 422, body: { detail: [{ msg: "Field required", input: "My credit balance is too low" }] } },
			failChatStream({
				code: 400,
				message: "Provider returned error",
				metadata: relayUpstream(createAnthropicBody(INVALID, "No.")),
			}),
			failChatStream({ message: "Upstream request failed with status 400: the roles do not alternate" }),
			failOpenAi(500, "server_error", "The context size has been exceeded."),
			failOpenAi(400, null, "Gateway: upstream request failed: the roles do not alternate"),
			failChatStream({ code: 400, message: "A role is missing." }),
			finishChat("content_filter"),
		],
	},
	"openai-responses": RESPONSES,
	"azure-openai-responses": RESPONSES,
	"openai-codex-responses": {
		fallback: [
			failOpenAi(429, "usage_limit_reached", "Nothing is left."),
			{ status: 400, body: { detail: "The 'old' model is not supported when using Codex with a ChatGPT account." } },
			{ status: 402, body: { detail: { code: "deactivated_workspace" } } },
			{ status: 403, body: POLICY_PAGE },
			{ events: [{ type: "error", code: "usage_limit_reached", message: "The usage limit has been reached" }] },
		],
		none: [
			{ status: 400, body: { detail: "Instructions are required" } },
			failResponse("context_length_exceeded", "Your input exceeds the context window of this model."),
		],
	},
	"google-generative-ai": GEMINI,
	"google-vertex": GEMINI,
	"google-interactions": {
		fallback: [...GOOGLE.fallback, failGoogle(400, "INVALID_ARGUMENT", "Not supported for per-user quota.")],
		none: GOOGLE.none,
	},
	"mistral-conversations": {
		fallback: [
			{ status: 429, body: { message: "Slow down." } },
			{ status: 401, body: { detail: "The key is unknown." } },
			{ status: 400, body: { object: "error", message: "Use another.", type: "invalid_model", code: "1500" } },
		],
		none: [{ status: 422, body: { message: { detail: [{ msg: "Extra inputs", input: "invalid api key" }] } } }],
	},
	"bedrock-converse-stream": {
		fallback: [
			failBedrock(429, "ThrottlingException", "Too many tokens today."),
			failBedrock(403, "AccessDeniedException", "No."),
			failBedrock(404, "ResourceNotFoundException", "This version is at its end."),
			failBedrock(400, "ServiceQuotaExceededException", "No more."),
			failBedrock(400, "ValidationException", "The provided model identifier is invalid."),
			failBedrock(400, "ValidationException", "Access is not allowed from unsupported countries."),
		],
		none: [
			failBedrock(400, "ValidationException", "A text block is blank."),
			failBedrock(400, "ValidationException", "Input is too long for requested model."),
		],
	},
	"pi-messages": {
		fallback: [failOpenAi(402, "payment_required", "Pay first."), failOpenAi(400, null, "Unknown model: old")],
		none: [failOpenAi(400, "bad_request", "The roles do not alternate.")],
	},
};
