/** The tested version of each agent CLI, and the configuration that restricts it to a mock model on loopback. */
export const AGENT_CLIS = {
  claude: {
    version: '2.1.358',
    model: 'claude-sonnet-4-5',
    buildEnv: (url, apiKey) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: apiKey,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_MAX_RETRIES: '0',
      DISABLE_TELEMETRY: '1',
      DISABLE_AUTOUPDATER: '1',
    }),
    buildWriteCall: (file, content) => ({ tool: '^Write', input: { file_path: file, content } }),
  },
  codex: {
    version: '0.177.4',
    model: 'scripted',
    buildEnv: (_url, apiKey) => ({ SCRIPTED_KEY: apiKey }),
    buildConfigFiles: (url) => ({
      '.codex/config.toml': [
        'model_provider = "scripted"',
        'check_for_update_on_startup = false',
        'analytics.enabled = false',
        'feedback.enabled = false',
        'otel.metrics_exporter = "none"',
        'features = { plugins = false, apps = false }',
        `model_providers.scripted = { name = "Scripted", base_url = "${url}", env_key = "SCRIPTED_KEY", request_max_retries = 0, stream_max_retries = 0 }`,
      ].join('\n'),
    }),
    buildWriteCall: (file, content) => ({
      tool: '^exec_command',
      input: { cmd: `printf ${content} > ${file}` },
    }),
  },
  gemini: {
    version: '0.72.0',
    model: 'gemini-2.5-pro',
    buildEnv: (url, apiKey) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: apiKey }),
    buildConfigFiles: () => ({
      '.gemini/settings.json': `// A comment is allowed here.\n${JSON.stringify({
        security: { auth: { selectedType: 'gemini-api-key' } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
      })}`,
    }),
    buildWriteCall: (file, content) => ({ tool: '^write_file', input: { file_path: file, content } }),
  },
  copilot: {
    version: '1.0.102',
    model: 'claude-sonnet-4.5',
    buildEnv: (url, apiKey) => ({
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
      COPILOT_PROVIDER_TYPE: 'anthropic',
      COPILOT_PROVIDER_BASE_URL: url,
      COPILOT_PROVIDER_API_KEY: apiKey,
    }),
    buildWriteCall: (file, content) => ({ tool: '^create', input: { path: file, file_text: content } }),
  },
};
