import { connectLanguageServer, toFileUri } from '../../test/support/language-client.ts';
import {
  buildStepFile,
  buildSuccessorFile,
  createProject,
  getAutomationPath,
} from '../../test/support/scenario.ts';
import {
  type BenchmarkSection,
  type Measurement,
  collectSamples,
  measureDuration,
  toLatencyMeasurements,
  toMedianMeasurement,
} from '../measure.ts';

const AUTOMATION_COUNT = 1000;
const TARGET_MS = 20;
const CHAIN_LENGTHS = { 'chains of 5': 5, 'one chain': AUTOMATION_COUNT };

function buildAutomationText(index: number, chainLength: number, suffix = ''): string {
  const fields = 'fields:\n  version: text';
  const firstIndex = index - (index % chainLength);
  if (index === firstIndex) return buildStepFile(fields);
  const body = `{{ steps.step${firstIndex}.fields.version }} after {{ previous.fields.version }}${suffix}`;
  return buildStepFile(`triggers:\n  - finished: step${index - 1}\n${fields}`, body);
}

export const benchmarkLanguageServer: BenchmarkSection = async (testEnv) => {
  const measurements: Measurement[] = [];
  for (const [shape, length] of Object.entries(CHAIN_LENGTHS)) {
    const texts = Array.from(
      { length: AUTOMATION_COUNT },
      (_, index) => [`step${index}`, buildAutomationText(index, length)] as const,
    );
    const repo = createProject(testEnv, `app${length}`, Object.fromEntries(texts));
    const lastIndex = AUTOMATION_COUNT - 1;
    const uri = toFileUri(repo.path, getAutomationPath(`step${lastIndex}`));
    const client = await connectLanguageServer(testEnv);
    await client.open(uri);
    let keystrokeCount = 0;
    const sendKeystroke = () =>
      client.changeDocument(uri, buildAutomationText(lastIndex, length, ` ${keystrokeCount++}`));
    const position = { line: 6, character: '{{ steps.'.length };
    const keystrokeSamples = await collectSamples(100, () => measureDuration(sendKeystroke));
    const completionSamples = await collectSamples(100, async () => {
      await sendKeystroke();
      return measureDuration(() => client.sendDocumentRequest('completion', uri, { position }));
    });
    const misspellingSamples = await collectSamples(50, () =>
      measureDuration(() => client.changeDocument(uri, buildSuccessorFile(`stpe${keystrokeCount++}`))),
    );
    const saveSamples = await collectSamples(20, async () => {
      await client.rpc.sendNotification('textDocument/didSave', { textDocument: { uri } });
      return measureDuration(sendKeystroke);
    });
    await client.close();
    const sizeLabel = `1,000 automations in ${shape}`;
    measurements.push(
      ...toLatencyMeasurements(`Diagnostics after a keystroke, ${sizeLabel}`, keystrokeSamples, TARGET_MS),
      toMedianMeasurement(`The same with a misspelt name, ${sizeLabel}`, misspellingSamples, TARGET_MS),
      toMedianMeasurement(`The same straight after a save, ${sizeLabel}`, saveSamples, TARGET_MS),
      ...toLatencyMeasurements(`Completion of steps, ${sizeLabel}`, completionSamples, TARGET_MS),
    );
  }
  return measurements;
};
