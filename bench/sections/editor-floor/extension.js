// Baseline extension: opens a webview from a tree item and posts one line, without loading any file.
const vscode = require('vscode');

function openPanel() {
  const { webview } = vscode.window.createWebviewPanel('floor', 'Floor', vscode.ViewColumn.Active, {
    enableScripts: true,
    enableFindWidget: true,
    retainContextWhenHidden: true,
  });
  webview.html = `<!doctype html><h1></h1>
    <script>onmessage = ({ data }) => (document.querySelector('h1').textContent = data)</script>`;
  webview.postMessage('One line');
}

exports.activate = () => {
  vscode.commands.registerCommand('floor.open', openPanel);
  vscode.window.registerTreeDataProvider('floor', {
    getChildren: () => ['Empty page'],
    getTreeItem: (label) => ({ label, command: { title: label, command: 'floor.open' } }),
  });
};
