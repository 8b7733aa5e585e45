import core from 'highlight.js/lib/core';
import bash from 'highlight.js/lib/languages/bash';
import cpp from 'highlight.js/lib/languages/cpp';
import csharp from 'highlight.js/lib/languages/csharp';
import css from 'highlight.js/lib/languages/css';
import diff from 'highlight.js/lib/languages/diff';
import dockerfile from 'highlight.js/lib/languages/dockerfile';
import go from 'highlight.js/lib/languages/go';
import ini from 'highlight.js/lib/languages/ini';
import java from 'highlight.js/lib/languages/java';
import javascript from 'highlight.js/lib/languages/javascript';
import json from 'highlight.js/lib/languages/json';
import makefile from 'highlight.js/lib/languages/makefile';
import markdown from 'highlight.js/lib/languages/markdown';
import php from 'highlight.js/lib/languages/php';
import powershell from 'highlight.js/lib/languages/powershell';
import python from 'highlight.js/lib/languages/python';
import ruby from 'highlight.js/lib/languages/ruby';
import rust from 'highlight.js/lib/languages/rust';
import shell from 'highlight.js/lib/languages/shell';
import sql from 'highlight.js/lib/languages/sql';
import typescript from 'highlight.js/lib/languages/typescript';
import xml from 'highlight.js/lib/languages/xml';
import yaml from 'highlight.js/lib/languages/yaml';

/** Some grammars take quadratic time, so longer code is not highlighted. */
const MAX_CODE_LENGTH = 20_000;

const languages = {
  bash,
  cpp,
  csharp,
  css,
  diff,
  dockerfile,
  go,
  ini,
  java,
  javascript,
  json,
  makefile,
  markdown,
  php,
  powershell,
  python,
  ruby,
  rust,
  shell,
  sql,
  typescript,
  xml,
  yaml,
};

function registerLanguages(): void {
  for (const [name, language] of Object.entries(languages)) core.registerLanguage(name, language);
  core.registerAliases('c', { languageName: 'cpp' });
  // VS Code language ids, which Add Selection uses.
  core.registerAliases('shellscript', { languageName: 'bash' });
  core.registerAliases(['typescriptreact', 'javascriptreact'], { languageName: 'typescript' });
}

export function highlightCode(code: string, language: string): string | undefined {
  // Register the grammars lazily, because most pages contain no code.
  if (core.listLanguages().length === 0) registerLanguages();
  if (code.length > MAX_CODE_LENGTH || !core.getLanguage(language)) return undefined;
  // In runbooks, these blocks usually contain commands without a prompt, which the shell session grammar treats as
  // output.
  const hasNoPrompt = ['shell', 'console'].includes(language) && !/^\$ /m.test(code);
  return core.highlight(code, { language: hasNoPrompt ? 'bash' : language, ignoreIllegals: true }).value;
}
