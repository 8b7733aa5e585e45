import * as vscode from 'vscode';

/** Registers the MCP server with the editor's agent mode, which starts it on demand. */
export function registerMcpServer(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): void {
  const provideMcpServerDefinitions = () => {
    const home = process.env.YOURTURN_HOME;
    const env = { ELECTRON_RUN_AS_NODE: '1', ...(home && { YOURTURN_HOME: home }) };
    const server = new vscode.McpStdioServerDefinition(
      'Your Turn',
      process.execPath,
      [context.asAbsolutePath('dist/cli.js'), 'mcp'],
      env,
    );
    server.cwd = vscode.workspace.workspaceFolders?.[0]?.uri;
    return [server];
  };
  context.subscriptions.push(
    vscode.lm.registerMcpServerDefinitionProvider('yourturn.mcp', { provideMcpServerDefinitions }),
  );
  log.info('Registered the MCP server with the editor');
}
