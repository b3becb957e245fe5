//! What Anthropic's Messages API may be sent: the SDK's types, and what Claude Code adds to them.

use super::inventory::{Medium, Work};
use super::shape::{Place, Shape, object, tool, typed};

pub static REQUEST: &Place = &[object(
    "model system stream max_tokens max_completion_tokens max_output_tokens temperature top_p top_k stop_sequences \
     service_tier speed inference_geo server_timeout_minutes",
)
.nested(&[
    ("messages", MESSAGE),
    ("system", &BLOCK),
    ("tools", TOOL),
    ("tool_choice", &[typed("auto any tool none", "name disable_parallel_tool_use")]),
    ("thinking", THINKING),
    ("output_config", OUTPUT_CONFIG),
    // Where SDKs put the format while it was in beta.
    ("output_format", FORMAT),
    ("context_management", &[object("").nested(&[("edits", CONTEXT_EDIT)])]),
    ("mcp_servers", MCP_SERVER),
    ("metadata", &[object("user_id")]),
    ("diagnostics", &[object("")]),
    // Claude Code's check of a tool call before it runs one unasked.
    ("safeguards", &[typed("dangerous_tool_use", "").data("classifier_context")]),
    MARK,
])];

pub static CACHE_CONTROL: &Place = &[typed("ephemeral", "ttl scope")];

static MARK: (&str, &Place) = ("cache_control", CACHE_CONTROL);

static THINKING: &Place = &[typed(
    "enabled adaptive disabled between_tools",
    "budget_tokens display",
)
.nested(&[("block_binding", &[object("prefix_mismatch_behavior")])])];

static OUTPUT_CONFIG: &Place = &[object("effort").nested(&[
    ("format", FORMAT),
    ("task_budget", &[typed("tokens", "total remaining")]),
])];

static FORMAT: &Place = &[typed("json_schema", "").data("schema")];

static CONTEXT_EDIT: &Place = &[
    typed(
        "clear_tool_uses_20250919 clear_thinking_20251015",
        "keep clear_tool_inputs exclude_tools",
    )
    .nested(&[("keep trigger clear_at_least", THRESHOLD)]),
    typed("compact_20260112", "instructions pause_after_compaction")
        .work(Work::Tokens)
        .nested(&[("trigger", THRESHOLD)]),
];

static THRESHOLD: &Place = &[typed("input_tokens tool_uses thinking_turns all", "value")];

static MCP_SERVER: &Place = &[typed("url", "name authorization_token")
    .urls("url")
    .work(Work::Tokens)
    .nested(&[("tool_configuration", &[object("enabled allowed_tools")])])];

static MESSAGE: &Place = &[object("role content clear_at")
    .nested(&[("content", &BLOCK), ("output_config", OUTPUT_CONFIG)])];

static BLOCK: [Shape; 22] = [
    typed("text", "text").data("parsed_output").nested(&[("citations", CITATION), MARK]),
    typed("image", "").nested(&[("source", IMAGE_SOURCE), ("transformations", &[object("oversized_image")]), MARK]),
    typed("document", "title context").nested(&[("source", &DOCUMENT_SOURCE), CITATIONS, MARK]),
    typed("search_result", "source title").nested(&[("content", &BLOCK), CITATIONS, MARK]),
    typed("thinking", "thinking signature").nested(&[MARK]),
    typed("redacted_thinking", "data").nested(&[MARK]),
    typed("tool_use server_tool_use mcp_tool_use", "id name toolset_name server_name")
        .data("input")
        .nested(&[CALLER, MARK]),
    typed("tool_result mcp_tool_result", "tool_use_id content is_error status toolset_name")
        .nested(&[("content", &BLOCK), MARK]),
    typed("tool_reference", "tool_name").nested(&[MARK]),
    typed("browser_state", "").nested(&[
        ("tabs", &[object("tab_id title url active")]),
        ("state_changes", BROWSER_CHANGE),
        MARK,
    ]),
    // Blocks that bring tools.
    typed("tool_addition tool_removal", "").nested(&[("tool", TOOL_CHANGE), MARK]),
    typed("compaction", "content encrypted_content signature").nested(&[("tool_changes", &BLOCK), MARK]),
    typed("mcp_tool_listing", "mcp_server_name").nested(&[("tools", MCP_TOOL)]),
    // What the provider's own tools did in an earlier turn.
    typed(
        "web_search_tool_result web_fetch_tool_result tool_search_tool_result code_execution_tool_result \
         bash_code_execution_tool_result text_editor_code_execution_tool_result",
        "tool_use_id",
    )
    .nested(&[("content", &BLOCK), CALLER, MARK]),
    typed(
        "web_search_tool_result_error web_fetch_tool_result_error tool_search_tool_result_error \
         code_execution_tool_result_error bash_code_execution_tool_result_error \
         text_editor_code_execution_tool_result_error",
        "error_code error_message",
    ),
    typed("web_search_result", "url title page_age encrypted_content"),
    typed("web_fetch_result", "url retrieved_at").nested(&[("content", &BLOCK)]),
    typed("tool_search_tool_search_result", "").nested(&[("tool_references", &BLOCK)]),
    typed(
        "code_execution_result encrypted_code_execution_result bash_code_execution_result",
        "stdout encrypted_stdout stderr return_code",
    )
    .nested(&[("content", &BLOCK)]),
    typed("text_editor_code_execution_view_result", "content file_type num_lines start_line total_lines"),
    typed("text_editor_code_execution_create_result", "is_file_update"),
    typed("text_editor_code_execution_str_replace_result", "lines new_lines new_start old_lines old_start"),
];

static IMAGE_SOURCE: &Place =
    &[typed("base64 url", "media_type").media(&[("data url", Medium::Image)])];

static DOCUMENT_SOURCE: [Shape; 3] = [
    typed("base64 url", "media_type").media(&[("data url", Medium::Pdf)]),
    typed("text", "media_type data"),
    typed("content", "content").nested(&[("content", &BLOCK)]),
];

static CITATION: &Place = &[typed(
    "char_location page_location content_block_location search_result_location web_search_result_location",
    "cited_text document_index document_title start_char_index end_char_index start_page_number end_page_number \
     start_block_index end_block_index search_result_index source title url encrypted_index",
)];

static CITATIONS: (&str, &Place) = ("citations", &[object("enabled")]);

static CALLER: (&str, &Place) = (
    "caller",
    &[typed(
        "direct code_execution_20250825 code_execution_20260120 code_execution_20260521",
        "tool_id",
    )],
);

static BROWSER_CHANGE: &Place = &[typed(
    "tab_opened download_started download_completed download_failed",
    "tab_id download_id url path size_bytes error",
)];

static TOOL_CHANGE: &Place = &[
    typed(
        "tool_reference mcp_tool_reference mcp_toolset_reference",
        "name server_name",
    ),
    typed("tool_definition", "").nested(&[("definition", TOOL)]),
];

/// With the keys that any tool may have.
const fn named_tool(types: &'static str, plain: &'static str) -> Shape {
    tool(types, plain)
        .common("name strict defer_loading allowed_callers")
        .nested(ONLY_MARK)
}

static ONLY_MARK: &[(&str, &Place)] = &[MARK];

static TOOL: &Place = &[
    // The client runs these.
    named_tool("custom", "description eager_input_streaming").by_default().data("input_schema input_examples"),
    named_tool(
        "bash_20241022 bash_20250124 memory_20250818 text_editor_20241022 text_editor_20250124 text_editor_20250429 \
         text_editor_20250728",
        "max_characters",
    )
    .data("input_examples"),
    named_tool(
        "computer_20241022 computer_20250124 computer_20251124",
        "display_height_px display_width_px display_number enable_zoom",
    )
    .data("input_examples"),
    named_tool("wait_20261101", "max_wait_seconds"),
    tool("browser_toolset_20260801 computer_toolset_20260801", "").nested(&[("configs", TOOLSET_MEMBERS), MARK]),
    // The provider runs these.
    named_tool("web_search_20250305 web_search_20260209 web_search_20260318", WEB_KEYS)
        .work(Work::Search)
        .nested(&[("user_location", &[typed("approximate", "city country region timezone")]), MARK]),
    named_tool("web_fetch_20250910 web_fetch_20260209 web_fetch_20260309 web_fetch_20260318", WEB_KEYS)
        .work(Work::Tokens)
        .nested(&[("url_sources", URL_SOURCES), CITATIONS, MARK]),
    named_tool("code_execution_20250522 code_execution_20250825 code_execution_20260120 code_execution_20260521", "")
        .work(Work::Fee),
    named_tool(
        "tool_search_tool_bm25 tool_search_tool_bm25_20251119 tool_search_tool_regex tool_search_tool_regex_20251119",
        "",
    )
    .work(Work::Tokens),
    tool("mcp_toolset", "mcp_server_name").data("configs").work(Work::Tokens).nested(&[
        ("default_config", SWITCH),
        ("tools", MCP_TOOL),
        MARK,
    ]),
];

const WEB_KEYS: &str =
    "allowed_domains blocked_domains max_uses max_content_tokens use_cache response_inclusion";

static URL_SOURCES: &Place = &[object("").nested(&[(
    "user_input client_tool_results server_tool_results",
    &[typed("all none only except", "").nested(&[("tools", &[typed("tool_reference", "name")])])],
)])];

static TOOLSET_MEMBERS: &Place = &[object("").nested(&[(
    "close_tab cursor_position double_click file_upload find form_input get_page_text hold_key hover javascript_exec \
     key left_click left_click_drag left_mouse_down left_mouse_up list_tabs middle_click mouse_move navigate new_tab \
     read_console read_network read_page right_click screenshot scroll scroll_to switch_tab triple_click \
     type wait zoom",
    SWITCH,
)])];

static SWITCH: &Place = &[object("enabled defer_loading")];

static MCP_TOOL: &Place = &[object("name description").data("input_schema")];
