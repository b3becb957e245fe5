//! What OpenAI's chat, embeddings and moderation APIs may be sent. The fields that one vendor adds
//! are in the configuration's catalogue.

use super::inventory::{Medium, Work};
use super::messages::CACHE_CONTROL;
use super::shape::{Place, object, tool, typed};

pub static REQUEST: &Place = &[object(
    "model stream n max_tokens max_completion_tokens max_output_tokens temperature top_p stop seed tool_choice \
     function_call parallel_tool_calls frequency_penalty presence_penalty logprobs top_logprobs reasoning_effort \
     verbosity service_tier user safety_identifier prompt_cache_key prompt_cache_retention",
)
.data("metadata logit_bias")
.values(&[("store", "false"), ("modalities", "text audio image")])
.nested(&[
    ("messages", MESSAGE),
    ("tools", TOOL),
    ("functions", &[tool("", "name description").data("parameters")]),
    ("tool_choice", TOOL_CHOICE),
    ("function_call", NAME),
    ("response_format", FORMAT),
    ("stream_options", &[object("include_usage include_obfuscation")]),
    ("audio", &[object("format voice")]),
    ("prediction", &[typed("content", "content").nested(&[("content", PART)])]),
    ("prompt_cache_options", CACHE_OPTIONS),
    ("moderation", MODERATION),
    ("web_search_options", WEB_SEARCH),
])];

pub static EMBEDDINGS: &Place = &[object("model input dimensions encoding_format user stream")];

pub static MODERATIONS: &Place = &[object("model input").nested(&[("input", PART)])];

/// An assistant's message also has what SDKs and vendors put in a reply, and what comes back with
/// it.
static MESSAGE: &Place =
    &[
        object("role content name tool_call_id refusal reasoning reasoning_content")
            .data("parsed reasoning_details annotations")
            .nested(&[
                ("content", PART),
                ("tool_calls", TOOL_CALL),
                ("function_call", FUNCTION_CALL),
                ("audio", &[object("transcript expires_at")]),
                ("extra_content", GEMINI_SIGNATURE),
                ("cache_control", CACHE_CONTROL),
            ]),
    ];

static PART: &Place = &[
    typed("text", "text").nested(&[MARK, BREAKPOINT]),
    typed("refusal", "refusal"),
    // Mistral's reasoning.
    typed("thinking", "thinking signature closed")
        .nested(&[("thinking", &[typed("text", "text")])]),
    typed("image_url", "")
        .media(&[("image_url", Medium::Image)])
        .nested(&[
            (
                "image_url",
                &[object("detail").media(&[("url", Medium::Image)])],
            ),
            MARK,
            BREAKPOINT,
        ]),
    typed("input_audio", "").nested(&[
        (
            "input_audio",
            &[object("format").media(&[("data", Medium::Audio)])],
        ),
        MARK,
        BREAKPOINT,
    ]),
    typed("file", "").nested(&[
        (
            "file",
            &[object("filename").media(&[("file_data", Medium::Pdf)])],
        ),
        MARK,
        BREAKPOINT,
    ]),
];

static TOOL_CALL: &Place = &[typed("function custom", "id index").by_default().nested(&[
    ("function", FUNCTION_CALL),
    ("custom", &[object("name input")]),
    ("extra_content", GEMINI_SIGNATURE),
])];

static FUNCTION_CALL: &Place = &[object("name").data("arguments parsed_arguments")];

static GEMINI_SIGNATURE: &Place =
    &[object("").nested(&[("google vertex", &[object("thought_signature thought")])])];

static TOOL: &Place = &[
    tool("function", "").by_default().nested(&[
        (
            "function",
            &[object("name description strict").data("parameters")],
        ),
        MARK,
    ]),
    tool("custom", "").nested(&[
        (
            "custom",
            &[object("name description").nested(&[("format", GRAMMAR)])],
        ),
        MARK,
    ]),
];

static GRAMMAR: &Place =
    &[typed("text grammar", "").nested(&[("grammar", &[object("definition syntax")])])];

static TOOL_CHOICE: &Place = &[
    typed("function custom", "").nested(&[("function custom", NAME)]),
    typed("allowed_tools", "").nested(&[(
        "allowed_tools",
        &[object("mode").nested(&[("tools", TOOL)])],
    )]),
];

static NAME: &Place = &[object("name")];

static FORMAT: &Place = &[
    typed("text", ""),
    // llama.cpp takes a schema here.
    typed("json_object", "").data("schema"),
    typed("json_schema", "").nested(&[(
        "json_schema",
        &[object("name description strict").data("schema")],
    )]),
];

static WEB_SEARCH: &Place = &[object("search_context_size").work(Work::Search).nested(&[(
    "user_location",
    &[typed("approximate", "")
        .nested(&[("approximate", &[object("city country region timezone")])])],
)])];

pub static CACHE_OPTIONS: &Place = &[object("mode ttl prewarm")];

/// OpenAI's moderation models are free.
pub static MODERATION: &Place = &[object("")
    .values(&[("model", "omni-moderation-*")])
    .nested(&[(
        "policy",
        &[object("").nested(&[("input output", &[object("mode")])])],
    )])];

pub static BREAKPOINT: (&str, &Place) = ("prompt_cache_breakpoint", &[object("mode ttl")]);

/// Anthropic's cache mark, which routers take in chat.
static MARK: (&str, &Place) = ("cache_control", CACHE_CONTROL);
