import type { ProcessOutcome } from '../../../core/runs/execution.ts';
import type { AgentSettings } from '../../../definition/types.ts';
import { type ExecutionContext, type ProcessResult, runProcess } from '../process/run-process.ts';
import { PRESETS, type Preset, type PresetContext } from './presets.ts';
import { Transcript } from './transcript.ts';

const AUTH_ERROR_PATTERN =
  /\b401\b|unauthori[sz]ed|authenticat|auth method|api.key|\b(log|sign)(ged|ed)?.?in\b/i;

function getFailureReason(
  preset: Preset,
  result: ProcessResult,
  { failure, hasEnded }: Transcript,
): string | undefined {
  const { name, npmPackage, signIn } = preset;
  if (result.isNotFound)
    return `${result.error} Install ${name} (\`npm install -g ${npmPackage}\`), sign in, then rerun.`;
  if (result.isInterrupted) return result.error;
  if (failure === undefined && result.error === undefined)
    return hasEnded ? undefined : `${name} exited without a readable result. See the log for its output.`;
  const cause = failure ?? [result.error, result.stderr.slice(-1000)].join(' ').trim();
  return AUTH_ERROR_PATTERN.test(cause)
    ? `${name} is not signed in. ${signIn}, then rerun. Error: ${cause}`
    : `${name} failed: ${cause}`;
}

/** Runs the agent CLI whose preset is `PRESETS[command]`. */
export async function runPreset(
  command: keyof typeof PRESETS,
  { model, changes }: AgentSettings,
  prompt: string,
  context: ExecutionContext,
  presetContext: PresetContext,
): Promise<ProcessOutcome> {
  const preset = PRESETS[command];
  const args = [
    ...preset.buildArgs(presetContext),
    ...(changes === 'none' ? preset.readOnlyArgs : preset.editArgs),
    ...(model === undefined ? [] : [`--model=${model}`]),
  ];
  const environment = { ...context.environment, ...preset.buildEnvironment?.(presetContext) };
  const transcript = new Transcript(preset.parseEvent, (text) => context.log.append(Buffer.from(text)));
  const result = await runProcess({ ...context, environment }, { file: command, args }, prompt, (chunk) =>
    transcript.appendChunk(chunk),
  );
  transcript.end();
  return { error: getFailureReason(preset, result, transcript), summary: transcript.message.trim() };
}
