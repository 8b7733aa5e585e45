import { AllowApp } from '../components/allow/AllowApp.tsx';
import { RunApp } from '../components/run/RunApp.tsx';
import '@vscode/codicons/dist/codicon.css';
import '../styles/base.css';
import '../styles/markdown.css';
import '../styles/code.css';
import '../styles/run.css';
import '../styles/form.css';
import '../styles/command.css';
import '../styles/agent.css';
import '../styles/review.css';

/** The pages that show runs and automations, by kind, with their styles. */
export const runPages = { run: RunApp, allow: AllowApp };
