import path from 'node:path';
import * as vscode from 'vscode';
import { PERSONAL } from '../../../definition/catalog.ts';
import { createAutomationText, setFrontMatterKey } from '../../../definition/editing/index.ts';
import { convertTitleToName } from '../../../definition/names.ts';
import { TEMPLATES } from '../../../definition/templates.ts';
import { findFirstHeading } from '../../../markdown/outline.ts';
import { isPathInside } from '../../../workspace/paths.ts';
import type { Command } from '../../app.ts';
import { createAndOpenAutomation, getDocument, saveIfDirty } from '../../common/documents.ts';
import { formatAutomationTitle, quoteTitle } from '../../../presentation/format.ts';
import { getAutomationsDirectory, getWorkspaceRoots, resolveRealPath } from '../../common/workspace-paths.ts';
import { getRelativePathInside } from '../../page/file-links.ts';
import { resolveAutomation } from '../../prompts/automation.ts';
import { pickLocation } from '../../prompts/location.ts';
import { cancelWithMessage, pickValue, promptForTitle } from '../../prompts/quick-input.ts';
import { promptForKind } from '../../prompts/step-kind.ts';
import { promptForTriggers } from '../../prompts/trigger.ts';

export const addNextStep: Command = async (app, target) => {
  const predecessor = await resolveAutomation(app, target, 'addNextStep', 'Add Next Step');
  const heading = `Add a Step After ${quoteTitle(formatAutomationTitle(predecessor))}`;
  const title = await promptForTitle(heading);
  const kind = await promptForKind(heading);
  const repository = (predecessor.scope === PERSONAL && predecessor.repository) || undefined;
  const text = createAutomationText({
    title,
    ...kind,
    repository,
    triggers: [{ finished: predecessor.name }],
  });
  await createAndOpenAutomation(app, path.dirname(predecessor.file), convertTitleToName(title), text);
};

export const duplicateAutomation: Command = async (app, target) => {
  const original = await resolveAutomation(app, target, 'duplicate', 'Duplicate');
  const title = await promptForTitle(
    `Duplicate ${quoteTitle(formatAutomationTitle(original))}`,
    `${original.title} (copy)`,
  );
  const text = setFrontMatterKey((await getDocument(original.file)).getText(), 'title', title);
  await createAndOpenAutomation(app, path.dirname(original.file), convertTitleToName(title), text);
};

const FROM_DOCUMENT_TITLE = 'New Automation from a Document';
const MAX_LISTED_DOCUMENTS = 2000;

const isRunbook = ({ path: file }: vscode.Uri): boolean => !file.includes('/.automations/');

async function resolveDocument(target: unknown): Promise<vscode.TextDocument> {
  if (target instanceof vscode.Uri) return vscode.workspace.openTextDocument(target);
  const activeDocument = vscode.window.activeTextEditor?.document;
  if (activeDocument?.languageId === 'markdown' && isRunbook(activeDocument.uri)) return activeDocument;
  const uris = await vscode.workspace.findFiles(
    '**/*.{md,MD,markdown}',
    '**/node_modules/**',
    MAX_LISTED_DOCUMENTS,
  );
  const choices = uris
    .filter(isRunbook)
    .map((uri) => ({ label: vscode.workspace.asRelativePath(uri), value: uri }))
    .toSorted((a, b) => a.label.localeCompare(b.label));
  if (choices.length === 0)
    cancelWithMessage('No Markdown documents found in this workspace. Open one first.');
  return vscode.workspace.openTextDocument(
    await pickValue(FROM_DOCUMENT_TITLE, 'Select a document', choices),
  );
}

/** References a document inside the repository. Copies any other, because `instructions` cannot point outside it. */
export const createFromDocument: Command = async (app, target) => {
  const document = await resolveDocument(target);
  const file = resolveRealPath(document.fileName);
  const title = await promptForTitle(
    FROM_DOCUMENT_TITLE,
    findFirstHeading(document.getText()) ?? path.parse(file).name,
  );
  const root = getWorkspaceRoots()
    .toSorted((a, b) => b.length - a.length)
    .find((workspaceRoot) => document.uri.scheme === 'file' && isPathInside(workspaceRoot, file));
  const directory =
    root === undefined
      ? (await pickLocation(app, FROM_DOCUMENT_TITLE)).directory
      : getAutomationsDirectory(root);
  if (root !== undefined) await saveIfDirty(file);
  const source =
    root === undefined ? { body: document.getText() } : { instructions: getRelativePathInside(root, file) };
  await createAndOpenAutomation(
    app,
    directory,
    convertTitleToName(title),
    createAutomationText({ title, by: 'person', ...source }),
  );
};

const FROM_TEMPLATE_TITLE = 'New Automation from a Template';

export const createFromTemplate: Command = async (app) => {
  const choices = TEMPLATES.map((template) => ({
    label: template.title,
    detail: template.description,
    value: template,
  }));
  const template = await pickValue(FROM_TEMPLATE_TITLE, 'Select a template', choices);
  const { directory } = await pickLocation(app, FROM_TEMPLATE_TITLE);
  await createAndOpenAutomation(app, directory, template.name, template.text);
};

const NEW_AUTOMATION_TITLE = 'New Automation';

export const createAutomation: Command = async (app) => {
  const title = await promptForTitle(NEW_AUTOMATION_TITLE);
  const kind = await promptForKind(NEW_AUTOMATION_TITLE);
  const location = await pickLocation(app, NEW_AUTOMATION_TITLE);
  const triggers = await promptForTriggers(app, NEW_AUTOMATION_TITLE, location);
  await createAndOpenAutomation(
    app,
    location.directory,
    convertTitleToName(title),
    createAutomationText({ title, ...kind, triggers }),
  );
};
