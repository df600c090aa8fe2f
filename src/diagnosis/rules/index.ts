import type { DiagnosisRule } from '../rule.ts';
import { ARGUMENT_RULES } from './arguments.ts';
import { STATEMENT_RULES } from './by-words/statements.ts';
import { COMMAND_RULES } from './commands.ts';
import { ENVIRONMENT_RULES, EXTRA_SETTINGS_RULE, PLACEHOLDER_RULE } from './environment.ts';
import { FILE_RULES, SCRIPT_RULES } from './files.ts';
import { HTTP_RULES, SIGN_IN_RULES } from './http.ts';
import { NETWORK_RULES, TLS_RULES } from './network.ts';
import { DEPENDENCY_RULES, PACKAGE_RULES } from './packages.ts';
import { PRIVACY_RULES } from './privacy.ts';
import { PROMPT_RULES } from './prompts.ts';
import { HEADER_FRAMING_RULE, PROTOCOL_RULES, STRAY_OUTPUT_RULE, WRONG_TRANSPORT_RULE } from './protocol.ts';
import { DOCKER_RULES, HOLDER_RULES, MEMORY_RULES } from './resources.ts';
import { RUNNER_RULES } from './runners.ts';
import { RUNTIME_RULES, SYNTAX_RULE } from './runtime.ts';

/** Within one entry the first rule wins, so wording that is specific comes before wording that it contains. */
export const RULES: readonly DiagnosisRule[] = [
  ...MEMORY_RULES,
  EXTRA_SETTINGS_RULE,
  ...PRIVACY_RULES,
  ...PROMPT_RULES,
  PLACEHOLDER_RULE,
  ...DOCKER_RULES,
  ...TLS_RULES,
  ...RUNNER_RULES,
  ...PACKAGE_RULES,
  ...RUNTIME_RULES,
  ...COMMAND_RULES,
  ...HOLDER_RULES,
  ...SCRIPT_RULES,
  ...DEPENDENCY_RULES,
  SYNTAX_RULE,
  HEADER_FRAMING_RULE,
  ...PROTOCOL_RULES,
  ...HTTP_RULES,
  ...ENVIRONMENT_RULES,
  ...SIGN_IN_RULES,
  WRONG_TRANSPORT_RULE,
  ...FILE_RULES,
  ...ARGUMENT_RULES,
  ...NETWORK_RULES,
  STRAY_OUTPUT_RULE,
  ...STATEMENT_RULES,
];
