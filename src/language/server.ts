import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { TextDocument } from 'vscode-languageserver-textdocument';
import {
  type Connection,
  LSPErrorCodes,
  ResponseError,
  type ServerCapabilities,
  TextDocumentSyncKind,
  TextDocuments,
  createConnection,
} from 'vscode-languageserver/node';
import { getErrorMessage } from '../core/errors.ts';
import { PERSONAL } from '../definition/catalog.ts';
import { describeTrigger } from '../definition/describe.ts';
import { parseAutomationName, requireUnusedAutomationPath } from '../workspace/automation-files.ts';
import { createPersonalSource, createProjectSource } from '../workspace/catalog-reader.ts';
import { getDiagnostics, getQuickFixes, getReferenceEdits } from './code-actions.ts';
import { RUN_COMMAND, getCodeLenses } from './code-lenses.ts';
import { getCompletions } from './completion.ts';
import { DocumentStore, TYPING_DEBOUNCE_MS } from './document-store.ts';
import type { OpenDocument } from './document.ts';
import { getHover, getScheduleHints } from './hover.ts';
import {
  type FileLocation,
  findDefinitions,
  findInstructionsLink,
  findReferences,
  findStepReference,
} from './navigation.ts';
import { RunnerGateway } from './runner-gateway.ts';
import { UriMapper } from './uri-mapper.ts';

/** The `initializationOptions` that the extension sends. */
interface InitializationOptions {
  hasExtension?: boolean;
  /** If true, the workspace is untrusted and the server does not connect to a runner. */
  isUntrusted?: boolean;
}

const RENAME_REGISTRATION = {
  filters: [
    {
      scheme: 'file',
      pattern: { glob: '**/{.automations,automations}/*.{md,MD}', matches: 'file' as const },
    },
  ],
};

const CAPABILITIES: ServerCapabilities = {
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
  completionProvider: { triggerCharacters: ['.', '{', '[', '"', "'"] },
  hoverProvider: true,
  inlayHintProvider: true,
  definitionProvider: true,
  referencesProvider: true,
  documentLinkProvider: {},
  codeActionProvider: { codeActionKinds: ['quickfix'] },
  codeLensProvider: {},
  renameProvider: { prepareProvider: true },
  executeCommandProvider: { commands: [RUN_COMMAND] },
  workspace: { fileOperations: { willRename: RENAME_REGISTRATION, didRename: RENAME_REGISTRATION } },
};

const createRequestError = (message: string): ResponseError =>
  new ResponseError(LSPErrorCodes.RequestFailed, message);

/** Serves the Language Server Protocol on stdin and stdout. */
export function startLanguageServer(dist: string, home: string): void {
  const connection: Connection = createConnection(process.stdin, process.stdout);
  const documents = new TextDocuments(TextDocument);
  const reportError = (error: unknown): void =>
    void connection.sendNotification('window/showMessage', { type: 1, message: getErrorMessage(error) });
  const documentStore = new DocumentStore(home, reportError);
  const uriMapper = new UriMapper();
  const { getUri } = uriMapper;
  const toLocation = ({ file, range }: FileLocation) => ({ uri: getUri(file), range });
  let options: InitializationOptions = {};
  let canRefresh = { lenses: false, hints: false };
  let runnerGateway: RunnerGateway | undefined;
  let publishTimer: NodeJS.Timeout | undefined;

  const getCatalogPath = (uri: string): string | undefined =>
    uri.startsWith('file:') ? documentStore.getCatalogPath(fileURLToPath(uri)) : undefined;
  const getOpenDocument = (uri: string): OpenDocument | undefined => {
    const file = getCatalogPath(uri);
    return file === undefined ? undefined : documentStore.getDocument(file);
  };
  /** Wraps `handler` so that it returns null for Markdown files that are not automations. */
  const withDocument =
    <P extends { textDocument: { uri: string } }, R>(handler: (openDocument: OpenDocument, params: P) => R) =>
    (params: P): R | null => {
      const openDocument = getOpenDocument(params.textDocument.uri);
      return (openDocument && handler(openDocument, params)) ?? null;
    };
  /**
   * Like `withDocument`, but reloads from disk first: edits to unopened files must be based on their current content.
   */
  const withReloadedDocument: typeof withDocument = (handler) => (params) => {
    documentStore.invalidateCache();
    return withDocument(handler)(params);
  };
  const getAutomationView = ({ catalog, entry }: OpenDocument) => {
    const root = catalog.getCheckout(entry.checkout)?.path;
    return runnerGateway?.getAutomationView(
      entry,
      root !== undefined && documentStore.isCheckoutRegistered(root) ? root : undefined,
    );
  };

  function publishDiagnostics({ uri, version }: TextDocument): void {
    const openDocument = getOpenDocument(uri);
    if (openDocument)
      void connection.sendDiagnostics({ uri, version, diagnostics: getDiagnostics(openDocument) });
  }

  /** Debounces reading the disk and publishing diagnostics for all open files. */
  function scheduleAllDiagnostics(): void {
    clearTimeout(publishTimer);
    publishTimer = setTimeout(() => {
      try {
        documentStore.endTypingDebounce();
        for (const document of documents.all()) publishDiagnostics(document);
      } catch (error) {
        reportError(error);
      }
    }, TYPING_DEBOUNCE_MS);
  }

  function handleDiskChange(): void {
    documentStore.invalidateCache();
    runnerGateway?.applyCompletedRenames().catch(reportError);
    scheduleAllDiagnostics();
  }

  connection.onInitialize(({ initializationOptions, capabilities: { workspace } }) => {
    options = (initializationOptions ?? {}) as InitializationOptions;
    canRefresh = {
      lenses: workspace?.codeLens?.refreshSupport === true,
      hints: workspace?.inlayHint?.refreshSupport === true,
    };
    const requestRefresh = (): void => {
      if (canRefresh.lenses) connection.sendRequest('workspace/codeLens/refresh').catch(() => undefined);
      if (canRefresh.hints) connection.languages.inlayHint.refresh().catch(() => undefined);
    };
    if (!options.isUntrusted) runnerGateway = new RunnerGateway(dist, home, requestRefresh);
    return { capabilities: CAPABILITIES, serverInfo: { name: 'yourturn' } };
  });
  connection.onShutdown(async () => {
    await runnerGateway?.applyCompletedRenames().catch(reportError);
    runnerGateway?.close();
  });

  documents.onDidChangeContent(({ document }) => {
    const file = getCatalogPath(document.uri);
    if (file === undefined) return;
    uriMapper.registerUri(file, document.uri);
    documentStore.setBuffer(file, document.getText());
    publishDiagnostics(document);
    scheduleAllDiagnostics();
  });
  documents.onDidClose(({ document: { uri } }) => {
    const file = getCatalogPath(uri);
    if (file === undefined) return;
    documentStore.setBuffer(file, undefined);
    void connection.sendDiagnostics({ uri, diagnostics: [] });
    handleDiskChange();
  });
  documents.onDidOpen(({ document }) => getCatalogPath(document.uri) !== undefined && handleDiskChange());
  documents.onDidSave(handleDiskChange);
  connection.onDidChangeWatchedFiles(handleDiskChange);

  connection.onCompletion(
    withDocument((openDocument, { position }) => getCompletions(openDocument, position)),
  );
  connection.onHover(withDocument((openDocument, { position }) => getHover(openDocument, position)));
  connection.onCodeAction(
    withDocument((openDocument, { range }) => getQuickFixes(openDocument, range, getUri)),
  );
  connection.onDefinition(
    withDocument((openDocument, { position }) => findDefinitions(openDocument, position).map(toLocation)),
  );
  connection.onReferences(
    withDocument((openDocument, { position }) =>
      (findStepReference(openDocument, position)?.steps ?? [openDocument.entry])
        .flatMap((step) => findReferences(openDocument.catalog, step))
        .map(toLocation),
    ),
  );
  connection.onCodeLens(
    withDocument(async (openDocument, { textDocument }) =>
      getCodeLenses(
        openDocument,
        textDocument.uri,
        await getAutomationView(openDocument),
        options.hasExtension === true,
      ),
    ),
  );
  connection.languages.inlayHint.on(
    withDocument(async (openDocument) => {
      const view = await getAutomationView(openDocument);
      const isSaved = view?.triggers.join() === openDocument.entry.triggers.map(describeTrigger).join();
      return getScheduleHints(
        openDocument,
        Date.now(),
        Intl.DateTimeFormat().resolvedOptions().timeZone,
        isSaved && view?.nextTick ? Date.parse(view.nextTick) : undefined,
      );
    }),
  );
  connection.onDocumentLinks(
    withDocument((openDocument) => {
      const { catalog, entry } = openDocument;
      const checkout = catalog.getCheckout(entry.checkout);
      const [link, root] = [
        findInstructionsLink(openDocument),
        (checkout ? createProjectSource(checkout) : createPersonalSource(home, catalog)).resolveRoot(
          entry.repository,
        ),
      ];
      return link && root !== undefined
        ? [{ range: link.range, target: getUri(path.join(root, link.path)) }]
        : [];
    }),
  );

  connection.onPrepareRename(
    withDocument((openDocument, { position }) => {
      const stepReference = findStepReference(openDocument, position);
      if (stepReference && stepReference.steps.length !== 1)
        return createRequestError(`"${stepReference.name}" does not match exactly one automation.`);
      return stepReference && { range: stepReference.range, placeholder: stepReference.name };
    }),
  );
  connection.onRenameRequest(
    withReloadedDocument((openDocument, { position, newName }) => {
      const [step = openDocument.entry] = findStepReference(openDocument, position)?.steps ?? [];
      const name = newName.trim().normalize('NFC');
      if (name === step.name) return null;
      try {
        const file = requireUnusedAutomationPath(path.dirname(step.path), name, step.path);
        runnerGateway?.expectRename(step, file);
        return {
          documentChanges: [
            ...getReferenceEdits(openDocument.catalog, step, name, getUri),
            { kind: 'rename' as const, oldUri: getUri(step.path), newUri: getUri(file) },
          ],
        };
      } catch (error) {
        return createRequestError(getErrorMessage(error));
      }
    }),
  );
  // A rename in the editor's explorer, or its Undo, also updates references and moves the run history.
  connection.workspace.onWillRenameFiles(({ files: renamedFiles }) => ({
    documentChanges: renamedFiles.flatMap(({ oldUri, newUri }) => {
      documentStore.invalidateCache();
      const [openDocument, newPath] = [getOpenDocument(oldUri), getCatalogPath(newUri)];
      if (
        !openDocument ||
        newPath === undefined ||
        path.dirname(newPath) !== path.dirname(openDocument.entry.path)
      )
        return [];
      uriMapper.registerUri(openDocument.entry.path, oldUri);
      runnerGateway?.expectRename(openDocument.entry, newPath);
      return getReferenceEdits(
        openDocument.catalog,
        openDocument.entry,
        parseAutomationName(path.basename(newPath)) ?? '',
        getUri,
      );
    }),
  }));
  connection.workspace.onDidRenameFiles(handleDiskChange);

  connection.onExecuteCommand(async ({ arguments: [uri] = [] }) => {
    const openDocument = getOpenDocument(String(uri));
    if (!openDocument || !runnerGateway) return;
    const cwd = openDocument.catalog.getCheckout(openDocument.entry.checkout)?.path;
    const startPromise = runnerGateway.startRun(
      openDocument.entry.name,
      cwd === undefined ? { scope: PERSONAL } : { cwd },
    );
    await startPromise.then(
      (message) => connection.sendNotification('window/showMessage', { type: 3, message }),
      reportError,
    );
  });

  documents.listen(connection);
  connection.listen();
}
