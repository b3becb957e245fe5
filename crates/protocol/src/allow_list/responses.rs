//! What OpenAI's Responses API may be sent: the SDK's types, and what Codex adds to them.

use super::chat::{BREAKPOINT, CACHE_OPTIONS, MODERATION};
use super::inventory::{Medium, Work};
use super::shape::{Place, Shape, object, tool, typed};

pub static REQUEST: &Place = &[object(
    "model input instructions stream store max_output_tokens max_tokens max_completion_tokens max_tool_calls \
     temperature top_p top_logprobs truncation tool_choice parallel_tool_calls include service_tier user \
     safety_identifier prompt_cache_key prompt_cache_retention",
)
.data("metadata client_metadata")
.values(&[("background", "false")])
.nested(&[
    ("input", &ITEM),
    ("tools", &TOOL),
    ("tool_choice", TOOL_CHOICE),
    ("reasoning", REASONING),
    ("text", TEXT),
    ("stream_options", &[object("include_obfuscation include_usage reasoning_summary_delivery")]),
    ("context_management", &[typed("compaction", "compact_threshold").work(Work::Tokens)]),
    ("prompt_cache_options", CACHE_OPTIONS),
    ("image", &[object("context_compression")]),
    ("moderation", MODERATION),
])];

static REASONING: &Place =
    &[object("effort summary generate_summary context").values(&[("mode", "standard")])];

static TEXT: &Place = &[object("verbosity").nested(&[(
    "format",
    &[
        typed("text json_object", ""),
        typed("json_schema", "name description strict").data("schema"),
    ],
)])];

/// With the keys that any item may have. Codex sends its own metadata when it takes its provider
/// for OpenAI.
const fn item(types: &'static str, plain: &'static str) -> Shape {
    typed(types, plain)
        .common("id status created_by")
        .data("internal_chat_message_metadata_passthrough")
}

static ITEM: [Shape; 30] = [
    item("message", "role content phase")
        .by_default()
        .substance("content")
        .nested(&[("content", PART)]),
    item("agent_message", "author recipient content")
        .substance("content")
        .nested(&[("content", PART)]),
    item("reasoning", "encrypted_content")
        .substance("encrypted_content")
        .nested(&[(
            "summary content",
            &[typed("summary_text reasoning_text text", "text")],
        )]),
    item("compaction context_compaction", "encrypted_content").substance("encrypted_content"),
    item("compaction_trigger", "").work(Work::Tokens),
    item("current_time_reminder", "current_time").substance("current_time"),
    // Items that bring tools.
    item("additional_tools", "role")
        .substance("tools")
        .nested(&[("tools", &TOOL)]),
    item("tool_search_output", "call_id execution")
        .substance("tools")
        .nested(&[("tools", &TOOL)]),
    item("configuration_update", "").nested(&[
        ("reasoning", REASONING),
        ("text", TEXT),
        ("tools", TOOL_UPDATE),
    ]),
    // Calls that the client has run, and their outputs.
    item(
        "function_call",
        "call_id name namespace arguments async encrypted_function_args",
    )
    .substance("call_id")
    .data("parsed_arguments internal_chat_message_metadata_passthrough")
    .nested(&[CALLER]),
    item("custom_tool_call", "call_id name namespace input async")
        .substance("call_id")
        .nested(&[CALLER]),
    item(
        "function_call_output custom_tool_call_output",
        "call_id name namespace output",
    )
    .substance("output")
    .nested(&[("output", PART), CALLER]),
    item("tool_search_call", "call_id execution")
        .substance("arguments")
        .data("arguments internal_chat_message_metadata_passthrough"),
    item("local_shell_call", "call_id")
        .substance("action")
        .nested(&[(
            "action",
            &[typed("exec", "command timeout_ms user working_directory").data("env")],
        )]),
    item("local_shell_call_output", "call_id output").substance("output"),
    item("shell_call", "call_id").substance("action").nested(&[
        ("action", &[object("commands max_output_length timeout_ms")]),
        ("environment", &[LOCAL]),
        CALLER,
    ]),
    item("shell_call_output", "call_id max_output_length")
        .substance("output")
        .nested(&[
            (
                "output",
                &[object("stdout stderr created_by")
                    .nested(&[("outcome", &[typed("exit timeout", "exit_code")])])],
            ),
            CALLER,
        ]),
    item("apply_patch_call", "call_id")
        .substance("operation")
        .nested(&[
            (
                "operation",
                &[typed("create_file update_file delete_file", "path diff")],
            ),
            CALLER,
        ]),
    item("apply_patch_call_output", "call_id output")
        .substance("call_id")
        .nested(&[CALLER]),
    item("computer_call", "call_id")
        .substance("call_id")
        .nested(&[
            ("action actions", COMPUTER_ACTION),
            ("pending_safety_checks", SAFETY_CHECK),
        ]),
    item("computer_call_output", "call_id")
        .substance("output")
        .nested(&[
            (
                "output",
                &[typed("computer_screenshot input_image", "detail")
                    .media(&[("image_url", Medium::Image)])],
            ),
            ("acknowledged_safety_checks", SAFETY_CHECK),
        ]),
    item(
        "video_metadata_call video_read_call",
        "call_id video_id start_seconds end_seconds modalities compression",
    )
    .substance("call_id")
    .values(&[ON_CLIENT])
    .nested(&[(
        "frames",
        &[object("fps").nested(&[("crop size", &[object("x y width height")])])],
    )]),
    item(
        "video_metadata_call_output video_read_call_output",
        "call_id output",
    )
    .substance("output")
    .values(&[ON_CLIENT])
    .nested(&[("output", VIDEO)]),
    // What the provider's own tools did in an earlier turn.
    item("web_search_call", "")
        .substance("action")
        .data("results internal_chat_message_metadata_passthrough")
        .nested(&[(
            "action",
            &[
                typed("search open_page find_in_page", "query queries url pattern")
                    .nested(&[("sources", &[typed("url api", "url name")])]),
            ],
        )]),
    item(
        "image_generation_call",
        "action background output_format quality revised_prompt size",
    )
    .substance("result")
    .data("error internal_chat_message_metadata_passthrough")
    .media(&[("result", Medium::Image)]),
    item("mcp_list_tools", "server_label error")
        .substance("tools")
        .nested(&[(
            "tools",
            &[object("name description").data("input_schema annotations")],
        )]),
    item(
        "mcp_call mcp_approval_request",
        "server_label name arguments output approval_request_id",
    )
    .substance("name")
    .data("error"),
    item(
        "mcp_approval_response",
        "approval_request_id approve reason",
    )
    .substance("approve"),
    item("program program_output", "call_id code fingerprint result").substance("call_id"),
    item("clock_call clock_call_output", "call_id output").substance("call_id"),
];

static PART: &Place = &[
    typed("input_text", "text").nested(&[BREAKPOINT]),
    typed("output_text", "text")
        .data("logprobs parsed")
        .nested(&[(
            "annotations",
            &[typed("url_citation", "url title start_index end_index")],
        )]),
    typed("refusal", "refusal"),
    typed("encrypted_content", "encrypted_content"),
    typed("input_image", "detail")
        .media(&[("image_url", Medium::Image)])
        .nested(&[BREAKPOINT]),
    typed("input_file", "filename detail")
        .media(&[("file_data file_url", Medium::Pdf)])
        .nested(&[BREAKPOINT]),
    typed("input_audio", "")
        .media(&[("audio_url", Medium::Audio)])
        .nested(&[
            (
                "format",
                &[typed(
                    "audio/wav audio/mpeg audio/mp4 audio/webm audio/ogg audio/pcm",
                    "sample_rate",
                )],
            ),
            BREAKPOINT,
        ]),
    typed("input_video_reference", "video_id")
        .values(&[ON_CLIENT])
        .nested(&[BREAKPOINT]),
];

static VIDEO: &Place = &[
    object("duration_seconds has_audio height width source_fps").nested(&[
        (
            "frames",
            &[object("timestamp_seconds").media(&[("image_url", Medium::Image)])],
        ),
        (
            "audio",
            &[object("start_seconds").media(&[("audio_url", Medium::Audio)])],
        ),
        BREAKPOINT,
    ]),
];

static COMPUTER_ACTION: &Place = &[typed(
    "click double_click drag keypress move screenshot scroll type wait",
    "button x y keys scroll_x scroll_y text",
)
.nested(&[("path", &[object("x y")])])];

static SAFETY_CHECK: &Place = &[object("id code message")];

static CALLER: (&str, &Place) = ("caller", &[typed("direct program", "caller_id")]);

const ON_CLIENT: (&str, &str) = ("execution", "client");

static TOOL: [Shape; 14] = [
    // The client runs these.
    tool("function", "name description strict async defer_loading allowed_callers").data("parameters output_schema"),
    tool("custom", "name description async defer_loading allowed_callers")
        .nested(&[("format", &[typed("text grammar", "definition syntax")])]),
    tool("namespace", "name description").nested(&[("tools", &TOOL)]),
    tool("local_shell apply_patch", "allowed_callers"),
    tool("computer computer_use_preview", "display_height display_width environment"),
    tool("video_read", "").values(&[ON_CLIENT]),
    // Either side may run these.
    tool("shell", "allowed_callers").nested(&[("environment", &[LOCAL, container("container_auto").work(Work::Fee)])]),
    tool("tool_search", "description execution").data("parameters").work(Work::Tokens),
    // The provider runs these.
    tool("clock", "").work(Work::Tokens),
    tool("programmatic_tool_calling", "").work(Work::Tokens),
    tool(WEB_SEARCH, "external_web_access indexed_web_access search_content_types search_context_size")
        .work(Work::Search)
        .nested(&[
            ("filters", &[object("allowed_domains blocked_domains")]),
            ("image_settings", &[object("caption max_results")]),
            ("user_location", &[typed("approximate", "city country region timezone").by_default()]),
        ]),
    tool(
        "mcp",
        "server_label server_description connector_id authorization allowed_tools require_approval \
         defer_loading allowed_callers",
    )
    .data("headers")
    .urls("server_url")
    .work(Work::Tokens)
    .nested(&[
        ("allowed_tools", MCP_FILTER),
        ("require_approval", &[object("").nested(&[("always never", MCP_FILTER)])]),
    ]),
    tool("code_interpreter", "allowed_callers").work(Work::Fee).nested(&[("container", &[container("auto")])]),
    tool(
        "image_generation",
        "action background input_fidelity moderation output_compression partial_images quality size \
         complexity frame_count frame_duration_ms",
    )
    // Another model, a text one, draws an SVG.
    .values(&[("output_format", "png webp jpeg gif")])
    .work(Work::Images)
    .nested(&[("input_image_mask", &[object("").media(&[("image_url", Medium::Image)])]), ("svg", &[object("")])]),
];

const WEB_SEARCH: &str =
    "web_search web_search_2025_08_26 web_search_preview web_search_preview_2025_03_11";

static MCP_FILTER: &Place = &[object("read_only tool_names")];

static LOCAL: Shape = typed("local", "").nested(&[("skills", &[object("name description path")])]);

/// A new container, with nothing in it from the operator's account.
const fn container(kind: &'static str) -> Shape {
    typed(kind, "memory_limit").nested(CONTAINER_KEYS)
}

static CONTAINER_KEYS: &[(&str, &Place)] = &[
    (
        "network_policy",
        &[typed("disabled allowlist", "allowed_domains")
            .nested(&[("domain_secrets", &[object("domain name value")])])],
    ),
    (
        "skills",
        &[typed("inline", "name description")
            .nested(&[("source", &[typed("base64", "media_type data")])])],
    ),
];

static TOOL_UPDATE: &Place = &[object("").nested(&[
    (
        "add replace",
        &[object("").nested(&[("definition", &TOOL), ("reference", &[TOOL_NAME])])],
    ),
    ("remove", &[TOOL_NAME]),
])];

/// Names a tool that the request defines elsewhere.
const TOOL_NAME: Shape = typed(
    "function custom namespace mcp local_shell shell apply_patch computer computer_use computer_use_preview \
     video_read tool_search clock programmatic_tool_calling code_interpreter image_generation web_search \
     web_search_2025_08_26 web_search_preview web_search_preview_2025_03_11",
    "name namespace server_label",
);

static TOOL_CHOICE: &Place = &[
    TOOL_NAME,
    typed("allowed_tools", "mode").nested(&[("tools", &[TOOL_NAME])]),
];
