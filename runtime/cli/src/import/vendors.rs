//! LiteLLM's names for the vendors that Whorl can call.

pub struct Vendor {
    /// As they stand before a model's name, or in the price table's `litellm_provider`.
    pub names: &'static [&'static str],
    /// Whorl's preset.
    pub kind: &'static str,
    /// For a vendor that has no preset of its own.
    pub endpoint: Option<&'static str>,
    /// Where LiteLLM looks for a key that is not given. Absent for the operator's own server.
    pub key_variable: Option<&'static str>,
}

pub const COMPATIBLE: &str = "openai_compat";
pub const FOUNDRY: &str = "azure_ai";

/// Azure AI Foundry serves Claude in Anthropic's protocol, and all else in OpenAI's.
pub static CLAUDE_ON_FOUNDRY: Vendor = preset(&[FOUNDRY], "anthropic", "AZURE_AI_API_KEY");

const fn preset(names: &'static [&'static str], kind: &'static str, key: &'static str) -> Vendor {
    Vendor {
        names,
        kind,
        endpoint: None,
        key_variable: Some(key),
    }
}

const fn hosted(
    names: &'static [&'static str],
    endpoint: &'static str,
    key: &'static str,
) -> Vendor {
    Vendor {
        endpoint: Some(endpoint),
        ..preset(names, COMPATIBLE, key)
    }
}

const fn own(names: &'static [&'static str], kind: &'static str) -> Vendor {
    Vendor {
        names,
        kind,
        endpoint: None,
        key_variable: None,
    }
}

#[rustfmt::skip]
pub static VENDORS: [Vendor; 32] = [
    preset(&["openai"], "openai", "OPENAI_API_KEY"),
    preset(&["anthropic"], "anthropic", "ANTHROPIC_API_KEY"),
    preset(&["azure"], "azure", "AZURE_API_KEY"),
    preset(&[FOUNDRY], "azure", "AZURE_AI_API_KEY"),
    preset(&["bedrock_mantle", "bedrock"], "bedrock", "AWS_BEARER_TOKEN_BEDROCK"),
    preset(&["vertex_ai", "vertex_ai_beta", "vertex_ai-language-models"], "vertex", "VERTEX_API_KEY"),
    preset(&["gemini"], "gemini", "GEMINI_API_KEY"),
    preset(&["groq"], "groq", "GROQ_API_KEY"),
    preset(&["mistral"], "mistral", "MISTRAL_API_KEY"),
    preset(&["deepseek"], "deepseek", "DEEPSEEK_API_KEY"),
    preset(&["openrouter"], "openrouter", "OPENROUTER_API_KEY"),
    preset(&["xai"], "xai", "XAI_API_KEY"),
    preset(&["cohere", "cohere_chat"], "cohere", "COHERE_API_KEY"),
    preset(&["jina_ai"], "jina", "JINA_AI_API_KEY"),
    hosted(&["together_ai"], "https://api.together.xyz/v1", "TOGETHERAI_API_KEY"),
    hosted(&["fireworks_ai"], "https://api.fireworks.ai/inference/v1", "FIREWORKS_AI_API_KEY"),
    hosted(&["deepinfra"], "https://api.deepinfra.com/v1/openai", "DEEPINFRA_API_KEY"),
    hosted(&["cerebras"], "https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"),
    hosted(&["sambanova"], "https://api.sambanova.ai/v1", "SAMBANOVA_API_KEY"),
    hosted(&["nvidia_nim"], "https://integrate.api.nvidia.com/v1", "NVIDIA_NIM_API_KEY"),
    hosted(&["perplexity"], "https://api.perplexity.ai", "PERPLEXITYAI_API_KEY"),
    hosted(&["moonshot"], "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY"),
    hosted(&["dashscope"], "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY"),
    hosted(&["zai"], "https://api.z.ai/api/paas/v4", "ZAI_API_KEY"),
    hosted(&["minimax"], "https://api.minimax.io/v1", "MINIMAX_API_KEY"),
    hosted(&["volcengine"], "https://ark.cn-beijing.volces.com/api/v3", "VOLCENGINE_API_KEY"),
    hosted(&["github"], "https://models.inference.ai.azure.com", "GITHUB_API_KEY"),
    hosted(&["huggingface"], "https://router.huggingface.co/v1", "HF_TOKEN"),
    own(&["ollama", "ollama_chat"], "ollama"),
    own(&["hosted_vllm", "vllm"], "vllm"),
    own(&["llamafile"], "llama_cpp"),
    own(&["openai_like", "custom_openai", "litellm_proxy", "lm_studio", "infinity"], COMPATIBLE),
];

impl Vendor {
    pub fn named(name: &str) -> Option<&'static Self> {
        VENDORS.iter().find(|vendor| vendor.names.contains(&name))
    }

    pub fn name(&self) -> &'static str {
        self.names.first().copied().unwrap_or(self.kind)
    }
}
