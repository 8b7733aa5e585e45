export const STEP_KINDS = ['person', 'reviewer', 'command', 'agent'] as const;
export type StepKind = (typeof STEP_KINDS)[number];

interface StepKindTraits {
  /** The action with which a person ends a waiting run. Null when a process ends it. */
  answerAction: 'submit' | 'approve' | null;
  /** Judges the previous step's result and forwards it, instead of producing its own. */
  isReview: boolean;
  /** Starts a process, so it has a log and its version must be allowed. */
  runsProcess: boolean;
  /** Its body is a prompt, and its runs can be saved as cases and replayed. */
  runsAgent: boolean;
  /** Its summary is terminal output, not Markdown. */
  hasTerminalOutput: boolean;
}

/** What each step kind can do. Code tests a trait here and never compares `by` with a kind's name. */
export const STEP_TRAITS: Record<StepKind, StepKindTraits> = {
  person: {
    answerAction: 'submit',
    isReview: false,
    runsProcess: false,
    runsAgent: false,
    hasTerminalOutput: false,
  },
  reviewer: {
    answerAction: 'approve',
    isReview: true,
    runsProcess: false,
    runsAgent: false,
    hasTerminalOutput: false,
  },
  command: {
    answerAction: null,
    isReview: false,
    runsProcess: true,
    runsAgent: false,
    hasTerminalOutput: true,
  },
  agent: {
    answerAction: null,
    isReview: false,
    runsProcess: true,
    runsAgent: true,
    hasTerminalOutput: false,
  },
};

/** A run, definition, automation file or row. */
type Step = { by: StepKind };

export const isReviewStep = ({ by }: Step): boolean => STEP_TRAITS[by].isReview;
export const isProcessStep = ({ by }: Step): boolean => STEP_TRAITS[by].runsProcess;
export const isAgentStep = ({ by }: Step): boolean => STEP_TRAITS[by].runsAgent;
export const isCommandStep = (step: Step): boolean => isProcessStep(step) && !isAgentStep(step);
export const isSubmitStep = ({ by }: Step): boolean => STEP_TRAITS[by].answerAction === 'submit';

/** The kinds for which `predicate` is true, in the order of `STEP_KINDS`. */
export const listStepKinds = (predicate: (step: Step) => boolean): StepKind[] =>
  STEP_KINDS.filter((by) => predicate({ by }));
