export type Environment = Record<string, string | undefined>;

const ESSENTIAL_VARIABLE_PATTERN =
  /^(PATH|PATHEXT|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TMPDIR|TE?MP|XDG_CONFIG_HOME|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|NODE_EXTRA_CA_CERTS|SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|USER(NAME|PROFILE)|HOME(DRIVE|PATH)|(LOCAL)?APPDATA|PROGRAM(DATA|FILES))$/i;

/** Returns only the variables that every process needs, and none that are specific to a project or shell. */
export function getMinimalEnvironment(environment: Environment): Environment {
  return Object.fromEntries(
    Object.entries(environment).filter(([name]) => ESSENTIAL_VARIABLE_PATTERN.test(name)),
  );
}

const INTERNAL_VARIABLE_PATTERN =
  /^(ELECTRON_|VSCODE_|CODE_SERVER_|YOURTURN_(RUN|SUMMARY|OUTPUT|PREVIOUS_SUMMARY|TOKEN|DATABASE)$|(OLD)?PWD$|SHLVL$|_$|NODE_CHANNEL_)/;

/** Returns `environment` without the editor's internal variables, or its git helpers, which depend on them. */
export function getUserEnvironment(environment: Environment): Record<string, string> {
  const isInternalVariable = (name: string): boolean =>
    (name === 'GIT_ASKPASS' && environment.VSCODE_GIT_ASKPASS_MAIN !== undefined) ||
    (name === 'PASSWORD' || name === 'HASHED_PASSWORD'
      ? environment.CODE_SERVER_PARENT_PID !== undefined
      : INTERNAL_VARIABLE_PATTERN.test(name));
  return Object.fromEntries(
    Object.entries(environment).flatMap(([name, value]) =>
      value === undefined || isInternalVariable(name) ? [] : [[name, value]],
    ),
  );
}
